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
  const PqField field = { .kind = PQ_FIELD_EVENT, .unit = "ns" };

  return monitor_describe_value (&(PqValue){ 1500, status, flags, 0.25 }, &field, reason);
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
describe_sums (MonitorStore *store, const char *event, PqAggregate aggregate)
{
  g_autoptr (MonitorSums) sums = sum_records (store);
  const PqRow *row = monitor_sums_find (sums, &(PqRow){ "app1", "q" });

  return monitor_describe_row (row, &get_event (store, event)->field, aggregate, FALSE);
}

static void
test_statistics_admit_what_they_lack (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  ADD (store, .event = "a", .total = 10, .status = PERF_EVENT_STATUS_SCALED);
  assert_text (describe_sums (store, "a", PQ_AGGREGATE_SUM), "~10", "scaled", "Estimated");
  assert_text (describe_sums (store, "a", PQ_AGGREGATE_MAX), "—", "missing", "no maximum");

  ADD (store, .event = "b", .total = 10);
  assert_text (describe_sums (store, "b", PQ_AGGREGATE_MEAN), "~10", "scaled", "1 of 2 results");
  assert_text (describe_sums (store, "b", PQ_AGGREGATE_SUM), ">10", "partial", "1 of 2 results");

  ADD (store, .event = "c", .status = PERF_EVENT_STATUS_DENIED);
  assert_text (describe_sums (store, "c", PQ_AGGREGATE_SUM), "—", "missing", "Denied");

  ADD (store, .event = "d", .total = 10, .flags = PERF_EVENT_FLAGS_MACHINE_WIDE);
  assert_text (describe_sums (store, "d", PQ_AGGREGATE_SUM), "—", "missing", "cannot be added");
  assert_text (describe_sums (store, "e", PQ_AGGREGATE_SUM), "—", "missing", "event list");
}

static void
test_names_show_what_tells_them_apart (void)
{
  static const char *const cases[][2] = {
    { "two\nlines \x1b[31m", "two\\nlines \\x1b[31m" },
    { "SELECT count(*) FROM orders", "SELECT count(*) FROM orders" },
    { "SELECT \"auth_group\".\"id\", \"auth_group\".\"name\" FROM \"auth_group\"",
      "SELECT … FROM \"auth_group\"" },
    { "select (select max(a) from b), \"far from here\" from c", "select … from c" },
    { "SELECT extract(year FROM now()), current_setting(?)",
      "SELECT extract(year FROM now()), current_setting(?)" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_text (monitor_describe_name (cases[i][0]), cases[i][1], NULL,
                 i > 0 ? cases[i][0] : cases[i][1]);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/text/each-status-looks-different", test_each_status_looks_different);
  g_test_add_func ("/text/statistics-admit-what-they-lack", test_statistics_admit_what_they_lack);
  g_test_add_func ("/text/names-show-what-tells-them-apart", test_names_show_what_tells_them_apart);
  return g_test_run ();
}
