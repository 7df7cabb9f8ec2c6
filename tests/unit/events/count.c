/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "count.h"

PerfEventsCounters *
start (const char *list)
{
  PerfEventsCounters *counters = perf_events_counters_new ();
  g_autoptr (GError) error = NULL;

  perf_events_counters_set_event_list (counters, list, &error);
  g_assert_no_error (error);
  perf_events_counters_set_enabled (counters, TRUE);
  perf_query_unref (perf_query_begin (counters, "opens"));
  return counters;
}

void
stop (PerfEventsCounters *counters)
{
  perf_events_counters_set_enabled (counters, FALSE);
  g_object_unref (counters);
}

guint64
get_count (PerfResult *result, const char *event)
{
  guint64 count;

  if (!perf_result_get_value (result, event, &count))
    g_error ("%s is %s", event, perf_event_status_to_string (get_status (result, event)));
  return count;
}

PerfEventStatus
get_status (PerfResult *result, const char *event)
{
  g_autoptr (PerfEventValue) value = perf_result_dup_event_value (result, event);

  return perf_event_value_get_status (value);
}

gboolean
need_events (const char *list)
{
  g_autoptr (GPtrArray) values = perfq_probe_events (list, NULL);

  for (guint i = 0; i < values->len; i++)
    if (perf_event_value_get_status (values->pdata[i]) == PERF_EVENT_STATUS_DENIED)
      {
        g_test_skip (perf_event_value_get_reason (values->pdata[i]));
        return FALSE;
      }
  return TRUE;
}

static void
ignore_message (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
}

void
hide_messages (void)
{
  g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, ignore_message, NULL);
}
