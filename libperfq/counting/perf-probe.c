/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-probe-private.h"

#include "base/perf-lock-private.h"
#include "counting/perf-event-value-private.h"
#include "counting/perf-machine-private.h"
#include "counting/perf-meter-private.h"
#include "events/perf-resolve-private.h"

_Atomic (const PerfDeclarations *) perf_probe_default_declarations;

PerfMarks
perf_probe_rehearse (PerfEventSet *set)
{
  PerfMeter *meter;
  PerfMarks marks;

  perf_fork_block ();
  meter = perf_meter_open (set);
  marks = meter->marks;
  perf_meter_close (meter, FALSE);
  perf_fork_unblock ();
  return marks;
}

/* Each event is tried alone, so that none is refused for the sake of another. */
static PerfEventValue *
probe_event (PerfEvent *event, const PerfDeclarations *declarations)
{
  PerfEventList *list = g_new0 (PerfEventList, 1);
  g_autoptr (PerfEventSet) set = NULL;
  PerfTally tally = { 0 };
  PerfEventValue *value;

  list->events[list->n_events++] = perf_event_ref (event);
  perf_global_lock ();
  perf_declarations_bind (declarations, list);
  perf_global_unlock ();
  set = perf_event_set_new (list, NULL, NULL);
  set->quiet = TRUE;
  set->retired = TRUE;
  perf_tally_reset (&tally, 1);

  if (set->machine != NULL)
    {
      perf_machine_start (set, &tally);
      perf_machine_stop (set, &tally, FALSE);
    }
  else
    tally.marks = perf_probe_rehearse (set);

  tally.marks.have = ~tally.marks.lack & 1;
  tally.marks.timed = 0;
  tally.values[0] = 0;
  value = perf_event_value_new (set, &tally, 0);
  perf_tally_clear (&tally);
  return value;
}

static GPtrArray *
probe_events (PerfEvent **events, guint n_events, const PerfDeclarations *declarations)
{
  GPtrArray *values = g_ptr_array_new_full (n_events, (GDestroyNotify) perf_event_value_free);

  for (guint i = 0; i < n_events; i++)
    g_ptr_array_add (values, probe_event (events[i], declarations));
  return values;
}

GPtrArray *
perf_probe_catalogue (const PerfDeclarations *declarations)
{
  g_autoptr (GPtrArray) all = perf_resolve_catalogue ();

  perf_global_lock ();
  for (guint i = 0; i < declarations->n_events; i++)
    g_ptr_array_add (all, perf_event_ref (declarations->events[i]));
  perf_global_unlock ();
  return probe_events ((PerfEvent **) all->pdata, all->len, declarations);
}

/**
 * perfq_probe_events:
 * @list: (nullable): an event list, or %NULL for all of [func@list_events]
 * @error: why @list was refused
 *
 * Finds out which events this process can count, by opening and closing each.
 * An available event has the status %PERF_EVENT_STATUS_COUNTED, over no time.
 * Any other has the status and the reason that a query would get.
 *
 * The application's own events are those that it has declared on
 * [func@EventsCounters.get_default]. With no @list they follow the catalogue.
 *
 * Returns: (transfer container) (element-type PerfEventValue): a value for each event
 */
GPtrArray *
perfq_probe_events (const char *list, GError **error)
{
  static const PerfDeclarations none;
  const PerfDeclarations *declarations = perf_probe_default_declarations;
  g_autoptr (PerfEventList) parsed = NULL;

  if (declarations == NULL)
    declarations = &none;
  if (list == NULL)
    return perf_probe_catalogue (declarations);
  parsed = perf_event_list_parse (list, error);
  return parsed != NULL ? probe_events (parsed->events, parsed->n_events, declarations) : NULL;
}
