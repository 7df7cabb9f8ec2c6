/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The jsonb columns that the log and the sums have in common. */

#include "perf-pg-private.h"

#include <lib/stringinfo.h>
#include <utils/builtins.h>
#include <utils/json.h>

enum
{
  EVENTS,
  STATUS,
  FLAGS,
  METRICS,
  N_COLUMNS
};

typedef struct
{
  const PerfPgCount *items;
  int length;
} Counts;

List *
perf_pg_list_flags (PerfEventFlags flags)
{
  static GFlagsClass *class;
  List *names = NIL;

  if (class == NULL)
    class = g_type_class_ref (PERF_TYPE_EVENT_FLAGS);
  for (guint i = 0; i < class->n_values; i++)
    if (flags & class->values[i].value)
      names = lappend (names, (char *) class->values[i].value_nick);
  return names;
}

static StringInfo
append_key (StringInfo json, const char *key)
{
  if (json->len > 1)
    appendStringInfoChar (json, ',');
  escape_json (json, perf_pg_from_utf8 (key));
  appendStringInfoChar (json, ':');
  return json;
}

static void
append_count (StringInfoData *columns, const PerfPgCount *count)
{
  const char *name = perf_pg_get_event_name (count->event);
  ListCell *flag;

  if (perf_pg_has_number (count))
    appendStringInfo (append_key (&columns[EVENTS], name), UINT64_FORMAT, count->value);
  escape_json (append_key (&columns[STATUS], name), perf_event_status_to_string (count->status));
  if (count->flags == PERF_EVENT_FLAGS_NONE)
    return;

  append_key (&columns[FLAGS], name);
  foreach (flag, perf_pg_list_flags (count->flags))
    {
      appendStringInfoChar (&columns[FLAGS], foreach_current_index (flag) == 0 ? '[' : ',');
      escape_json (&columns[FLAGS], lfirst (flag));
    }
  appendStringInfoChar (&columns[FLAGS], ']');
}

static const PerfPgCount *
find_count (const Counts *counts, const char *event)
{
  for (int i = 0; i < counts->length; i++)
    if (strcmp (perf_pg_get_event_name (counts->items[i].event), event) == 0)
      return &counts->items[i];
  return NULL;
}

static PerfEventStatus
get_input_status (const char *event, gpointer counts)
{
  const PerfPgCount *count = find_count (counts, event);

  return count != NULL ? count->status : PERF_EVENT_STATUS_NOT_COUNTED;
}

static void
append_metric (StringInfo json, const char *metric, Counts *counts, uint64 wall_ns)
{
  const char *const *names = perfq_metric_find_inputs (metric, get_input_status, counts, NULL);
  guint64 inputs[PERF_PG_MAX_EVENTS];
  double value;
  gsize n = 0;

  for (; names != NULL && names[n] != NULL; n++)
    inputs[n] = find_count (counts, names[n])->value;
  if (n > 0 && perfq_metric_evaluate (metric, wall_ns, inputs, n, &value))
    appendStringInfo (append_key (json, metric), "%.6g", value);
}

void
perf_pg_show_counts (const PerfPgCount *counts, int n_counts, uint64 wall_ns, Datum *values)
{
  StringInfoData columns[N_COLUMNS];

  for (int i = 0; i < N_COLUMNS; i++)
    {
      initStringInfo (&columns[i]);
      appendStringInfoChar (&columns[i], '{');
    }
  for (int i = 0; i < n_counts; i++)
    append_count (columns, &counts[i]);
  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    append_metric (&columns[METRICS], *metric, &(Counts){ counts, n_counts }, wall_ns);
  for (int i = 0; i < N_COLUMNS; i++)
    {
      appendStringInfoChar (&columns[i], '}');
      values[i] = DirectFunctionCall1 (jsonb_in, CStringGetDatum (columns[i].data));
    }
}
