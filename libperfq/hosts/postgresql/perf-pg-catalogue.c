/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* perfq_events: every event, and whether this backend can count it. */

#include "perf-pg-private.h"

enum
{
  NAME,
  KIND,
  UNIT,
  SCALE,
  DESCRIPTION,
  STATUS,
  REASON,
  N_COLUMNS
};

PG_FUNCTION_INFO_V1 (perfq_events);

static void
show_event (ReturnSetInfo *set, const PerfEventValue *value)
{
  static GEnumClass *kinds;
  PerfEventInfo *event = perf_event_value_get_event (value);
  const char *texts[N_COLUMNS] = {
    [NAME] = perf_event_info_get_name (event),
    [UNIT] = perf_event_info_get_unit (event),
    [DESCRIPTION] = perf_event_info_get_description (event),
    [STATUS] = perf_event_status_to_string (perf_event_value_get_status (value)),
    [REASON] = perf_event_value_get_reason (value),
  };
  Datum values[N_COLUMNS] = { [SCALE] = Float8GetDatum (perf_event_info_get_scale (event)) };
  bool nulls[N_COLUMNS];

  if (kinds == NULL)
    kinds = g_type_class_ref (PERF_TYPE_EVENT_KIND);
  texts[KIND] = g_enum_get_value (kinds, (int) perf_event_info_get_kind (event))->value_nick;

  for (int i = 0; i < N_COLUMNS; i++)
    {
      nulls[i] = texts[i] == NULL && i != SCALE;
      if (texts[i] != NULL)
        values[i] = perf_pg_make_text (texts[i]);
    }
  tuplestore_putvalues (set->setResult, set->setDesc, values, nulls);
}

Datum
perfq_events (PG_FUNCTION_ARGS)
{
  GPtrArray *events;

  perf_pg_require_preload ();
  InitMaterializedSRF (fcinfo, 0);
  events = perfq_probe_events (NULL, NULL);
  PG_TRY ();
  {
    for (guint i = 0; i < events->len; i++)
      show_event ((ReturnSetInfo *) fcinfo->resultinfo, events->pdata[i]);
  }
  PG_FINALLY ();
  {
    g_ptr_array_unref (events);
  }
  PG_END_TRY ();
  return (Datum) 0;
}
