/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"
#include "monitor-text.h"

/* Takes @text. */
static void
assert_text (MonitorText text, const char *shown, const char *style, const char *note)
{
  g_assert_cmpstr (text.text, ==, shown);
  g_assert_cmpstr (text.style, ==, style);
  if (note == NULL || text.note == NULL || strstr (text.note, note) == NULL)
    g_assert_cmpstr (text.note, ==, note);
  monitor_text_clear (&text);
}

static MonitorText
describe (PerfEventStatus status, PerfEventFlags flags, const char *reason)
{
  MonitorMetric metric = { .kind = PQ_FIELD_EVENT, .unit = "ns" };

  return monitor_describe_value (&(PqValue){ 1500, status, flags, 0.25 }, &metric, reason);
}

static void
test_each_status_looks_different (void)
{
  assert_text (describe (PERF_EVENT_STATUS_COUNTED, 0, NULL), "1.50 µs", NULL, NULL);
  assert_text (describe (PERF_EVENT_STATUS_COUNTED, PERF_EVENT_FLAGS_USER_ONLY, NULL), "1.50 µs",
               NULL, "User mode only");
  assert_text (describe (PERF_EVENT_STATUS_SCALED, 0, NULL), "~1.50 µs", "scaled",
               "25% of the time");
  assert_text (describe (PERF_EVENT_STATUS_PARTIAL, 0, NULL), ">1.50 µs", "partial", "too low");
  assert_text (describe (PERF_EVENT_STATUS_NOT_COUNTED, 0, NULL), "—", "missing", "never ran");
  assert_text (describe (PERF_EVENT_STATUS_UNSUPPORTED, 0, NULL), "—", "missing", "Unsupported");
  assert_text (describe (PERF_EVENT_STATUS_DENIED, 0, "Ask root."), "—", "missing",
               "Denied. Ask root.");
  assert_text (describe (PERF_EVENT_STATUS_NO_DESCRIPTORS, 0, NULL), "—", "missing", "descriptors");
}

static MonitorText
describe_stat (MonitorStore *store, const char *event, MonitorStat stat)
{
  return monitor_describe_stat (get_series (store, event), stat, get_event (store, event), NULL);
}

static void
test_statistics_admit_what_they_lack (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  ADD (store, .event = "a", .total = 10);
  ADD (store, .event = "a", .status = PERF_EVENT_STATUS_NOT_COUNTED);
  assert_text (describe_stat (store, "a", MONITOR_STAT_MEAN), "10", NULL, "1 of 2 results");
  assert_text (describe_stat (store, "a", MONITOR_STAT_SUM), ">10", "partial", "1 of 2 results");
  assert_text (describe_stat (store, "a", MONITOR_STAT_MAX), ">10", "partial", "1 of 2 results");

  ADD (store, .event = "b", .total = 10, .status = PERF_EVENT_STATUS_SCALED);
  assert_text (describe_stat (store, "b", MONITOR_STAT_MAX), "~10", "scaled", "Estimated");

  ADD (store, .event = "c", .status = PERF_EVENT_STATUS_DENIED);
  assert_text (describe_stat (store, "c", MONITOR_STAT_SUM), "—", "missing", "Denied");

  ADD (store, .event = "d", .total = 10, .flags = PERF_EVENT_FLAGS_MACHINE_WIDE);
  assert_text (describe_stat (store, "d", MONITOR_STAT_SUM), "—", "missing", "cannot be added");
  assert_text (describe_stat (store, "e", MONITOR_STAT_SUM), "—", "missing", "event list");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/text/each-status-looks-different", test_each_status_looks_different);
  g_test_add_func ("/text/statistics-admit-what-they-lack", test_statistics_admit_what_they_lack);
  return g_test_run ();
}
