/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The catalogue's availability, on this machine's own kernel. */

#include "count.h"

static guint
count_descriptors (void)
{
  g_autoptr (GDir) dir = g_dir_open ("/proc/self/fd", 0, NULL);
  guint n = 0;

  while (g_dir_read_name (dir) != NULL)
    n++;
  return n;
}

static void
refuse_message (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
  g_error ("The probe logged “%s”", message);
}

static void
test_whole_catalogue (void)
{
  guint handler = g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, refuse_message, NULL);
  guint n_descriptors = count_descriptors ();
  g_autoptr (GPtrArray) events = perfq_list_events ();
  g_autoptr (GPtrArray) values = perfq_probe_events (NULL, NULL);

  g_log_remove_handler ("perfq", handler);
  g_assert_cmpuint (count_descriptors (), ==, n_descriptors);
  g_assert_cmpuint (values->len, ==, events->len);
  for (guint i = 0; i < values->len; i++)
    {
      PerfEventInfo *event = perf_event_value_get_event (values->pdata[i]);

      g_assert_cmpstr (perf_event_info_get_name (event), ==,
                       perf_event_info_get_name (events->pdata[i]));
      if (perf_event_value_get_status (values->pdata[i]) != PERF_EVENT_STATUS_COUNTED)
        g_assert_nonnull (perf_event_value_get_reason (values->pdata[i]));
    }
}

static void
test_agrees_with_a_query (void)
{
  static const char list[] = "software,rusage,io,run-delay,cs:u,cycles";
  g_autoptr (GPtrArray) values = perfq_probe_events (list, NULL);
  g_autoptr (Counters) counters = start (list);
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "query");

  perf_query_end (query);
  for (guint i = 0; i < values->len; i++)
    {
      const PerfEventValue *probed = values->pdata[i];
      const char *name = perf_event_info_get_name (perf_event_value_get_event (probed));
      g_autoptr (PerfEventValue) counted =
          perf_result_dup_event_value (perf_query_get_result (query), name);

      g_assert_cmpint (perf_event_value_get_status (probed), ==,
                       perf_event_value_get_status (counted));
      g_assert_cmpint (perf_event_value_get_flags (probed), ==,
                       perf_event_value_get_flags (counted));
      g_assert_cmpstr (perf_event_value_get_reason (probed), ==,
                       perf_event_value_get_reason (counted));
    }
}

static void
test_known_answers (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) values = perfq_probe_events ("user-time,task-clock,cs:u", NULL);

  g_assert_cmpint (perf_event_value_get_status (values->pdata[0]), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpint (perf_event_value_get_status (values->pdata[1]), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpint (perf_event_value_get_status (values->pdata[2]), !=, PERF_EVENT_STATUS_COUNTED);

  g_assert_null (perfq_probe_events ("cache-mises", &error));
  g_assert_error (error, PERF_ERROR, PERF_ERROR_UNKNOWN_EVENT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  hide_messages ();
  g_test_add_func ("/probe/whole-catalogue", test_whole_catalogue);
  g_test_add_func ("/probe/agrees-with-a-query", test_agrees_with_a_query);
  g_test_add_func ("/probe/known-answers", test_known_answers);
  return g_test_run ();
}
