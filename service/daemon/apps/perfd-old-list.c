/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-old-list.h"

#include <perfq.h>

/* Of the events with no encoding, it knows tracepoints and those that need no perf. */
static gboolean
is_known (PerfEventInfo *event)
{
  PerfEventKind kind = perf_event_info_get_kind (event);

  if (g_str_equal (perf_event_info_get_name (event), "blocked-time"))
    return FALSE;
  return perf_event_info_get_encoding (event, NULL, NULL) || kind == PERF_EVENT_KIND_TRACEPOINT ||
         kind == PERF_EVENT_KIND_RUSAGE || kind == PERF_EVENT_KIND_PROCFS;
}

static char *
leave_out_new_events (const char *list)
{
  g_autoptr (PerfEventsCounters) model = perf_events_counters_new ();
  g_autoptr (GPtrArray) events = perfq_parse_event_list (list, NULL);
  g_autofree char *names = NULL;
  guint n_known = 0;
  char *next;

  if (events == NULL || !perf_events_counters_set_event_list (model, list, NULL))
    return g_strdup (list);

  /* Written out, the list has no preset, metric, alias or idle modifier, and keeps its braces. */
  next = names = perf_events_counters_dup_event_list (model);
  for (guint i = 0; i < events->len; i++)
    {
      const char *name = perf_event_info_get_name (events->pdata[i]);

      if ((next = strstr (next, name)) == NULL)
        return g_strdup (list);
      if (is_known (events->pdata[i]))
        n_known++;
      else
        memset (next, ' ', strlen (name));
      next += strlen (name);
    }

  /* An empty list would mean "all". A refusal at least tells the operator. */
  return n_known > 0 ? g_steal_pointer (&names) : g_strdup (list);
}

/* One change goes to every application, and parsing reads sysfs. What the
 * machine has may change, so an answer is not kept for long. */
char *
perfd_old_list_translate (const char *list)
{
  static char *last_list, *translated;
  static gint64 good_until;

  if (g_strcmp0 (list, last_list) != 0 || g_get_monotonic_time () > good_until)
    {
      g_free (last_list);
      g_free (translated);
      last_list = g_strdup (list);
      translated = leave_out_new_events (list);
      good_until = g_get_monotonic_time () + G_USEC_PER_SEC;
    }
  return g_strdup (translated);
}
