/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"

#define NEWEST_FIRST ((MonitorOrder){ MONITOR_COLUMN_TIME, TRUE })

static void
assert_rows (MonitorStore *store, const char *expected)
{
  g_autoptr (GPtrArray) rows = monitor_feed_dup_rows (store->feed);
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < rows->len; i++)
    g_string_append_printf (names, i > 0 ? "|%s" : "%s",
                            ((MonitorRecord *) rows->pdata[i])->result->name);
  g_assert_cmpstr (names->str, ==, expected);
}

static MonitorOrder
by_faults (MonitorStore *store, gboolean descending)
{
  return (MonitorOrder){ (int) get_event (store, "page-faults")->index, descending };
}

static void
test_missing_values_sort_last (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  ADD (store, "ten", .total = 10);
  ADD (store, "denied", .status = PERF_EVENT_STATUS_DENIED);
  ADD (store, "Zero");
  ADD (store, "nine", .total = 9);
  assert_rows (store, "nine|Zero|denied|ten");

  monitor_feed_arrange (store->feed, "", by_faults (store, TRUE));
  assert_rows (store, "ten|nine|Zero|denied");
  monitor_feed_arrange (store->feed, "", by_faults (store, FALSE));
  assert_rows (store, "Zero|nine|ten|denied");
  monitor_feed_arrange (store->feed, "", (MonitorOrder){ MONITOR_COLUMN_NAME });
  assert_rows (store, "denied|nine|ten|Zero");
}

static void
test_search_takes_words_in_any_case (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  ADD (store, "SELECT Größe", .label = "ann");
  ADD (store, "select b", .pid = 2);
  ADD (store, "UPDATE");

  monitor_feed_arrange (store->feed, "  Select\t", NEWEST_FIRST);
  assert_rows (store, "select b|SELECT Größe");
  monitor_feed_arrange (store->feed, "GRÖSSE", NEWEST_FIRST);
  assert_rows (store, "SELECT Größe");
  monitor_feed_arrange (store->feed, "ann select", NEWEST_FIRST);
  assert_rows (store, "SELECT Größe");
  monitor_feed_arrange (store->feed, "app2", NEWEST_FIRST);
  assert_rows (store, "select b");
  monitor_feed_arrange (store->feed, "ann update", NEWEST_FIRST);
  assert_rows (store, "");
}

static void
test_one_application (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  ADD (store, "first", .pid = 1);
  ADD (store, "second", .pid = 2);
  monitor_feed_set_app (store->feed, "/app1", "app1");
  assert_rows (store, "first");

  /* After a restart of perfqd, the path is another application's. */
  monitor_feed_set_app (store->feed, "/app1", "app3");
  assert_rows (store, "");
  monitor_feed_set_app (store->feed, NULL, NULL);
  assert_rows (store, "second|first");
}

static void
test_the_dearest_outlives_the_recent (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  monitor_feed_arrange (store->feed, "", by_faults (store, TRUE));
  ADD (store, "dear", .total = 2);
  add_query (store, (Query){ "cheap", .total = 1 }, MONITOR_RECENT_MAX_RECORDS + 1);
  monitor_feed_arrange (store->feed, "dear", by_faults (store, TRUE));
  assert_rows (store, "dear");
}

static void
test_rows_are_the_best_of_all (void)
{
  const guint n = 3 * MONITOR_FEED_MAX_ROWS + 1;
  g_autoptr (MonitorStore) store = monitor_store_new ();
  g_autoptr (GPtrArray) rows = NULL;

  /* n is prime, so this is each value below it once. */
  monitor_feed_arrange (store->feed, "", by_faults (store, TRUE));
  for (guint i = 0; i < n; i++)
    ADD (store, .total = i * 1237 % n);

  rows = monitor_feed_dup_rows (store->feed);
  g_assert_cmpuint (rows->len, ==, MONITOR_FEED_MAX_ROWS);
  for (guint i = 0; i < rows->len; i++)
    g_assert_cmpfloat (((MonitorRecord *) rows->pdata[i])->result->total.values[0], ==, n - 1 - i);
}

static void
test_large_rows_are_fewer (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  g_autofree char *name = g_strnfill (MONITOR_FEED_MAX_BYTES / 100, 'x');
  g_autoptr (GPtrArray) rows = NULL;

  add_query (store, (Query){ name }, 500);
  rows = monitor_feed_dup_rows (store->feed);
  g_assert_cmpuint (rows->len, ==, 100);
  g_assert_true (rows->pdata[0] == get_latest (store));
}

static void
test_pause_counts_what_it_skips (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  ADD (store, "before");
  monitor_store_set_paused (store, TRUE);
  add_query (store, (Query){ "during" }, 3);
  g_assert_cmpuint (store->n_skipped, ==, 3);
  monitor_store_set_paused (store, FALSE);
  ADD (store, "after");
  assert_rows (store, "after|before");

  monitor_store_clear (store);
  assert_rows (store, "");
}

static void
test_columns_follow_the_events (void)
{
  const char *expected[] = { "Wall Time", "task-clock", "page-faults", "cpu-utilization" };
  g_autoptr (MonitorStore) store = monitor_store_new ();
  g_autoptr (GPtrArray) rows = NULL;
  g_autoptr (MonitorColumns) columns = NULL;

  monitor_store_add_app (store, "/app1");
  ADD (store, "gone", .event = "cycles");
  ADD (store, "shown", .event = "task-clock");
  ADD (store, "shown", .event = "instructions", .status = PERF_EVENT_STATUS_UNSUPPORTED);
  ADD (store, "latest", .event = "page-faults");
  monitor_feed_arrange (store->feed, "shown", NEWEST_FIRST);

  rows = monitor_feed_dup_rows (store->feed);
  columns = monitor_store_choose_columns (store, NULL, rows);
  g_assert_cmpuint (columns->shown->len, ==, G_N_ELEMENTS (expected));
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
    g_assert_cmpstr (((MonitorMetric *) columns->shown->pdata[i])->name, ==, expected[i]);
  g_assert_cmpuint (columns->uncounted->len, ==, 1);
  g_assert_true (columns->uncounted->pdata[0] == get_event (store, "instructions"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/feed/missing-values-sort-last", test_missing_values_sort_last);
  g_test_add_func ("/feed/search-takes-words-in-any-case", test_search_takes_words_in_any_case);
  g_test_add_func ("/feed/one-application", test_one_application);
  g_test_add_func ("/feed/the-dearest-outlives-the-recent", test_the_dearest_outlives_the_recent);
  g_test_add_func ("/feed/rows-are-the-best-of-all", test_rows_are_the_best_of_all);
  g_test_add_func ("/feed/large-rows-are-fewer", test_large_rows_are_fewer);
  g_test_add_func ("/feed/pause-counts-what-it-skips", test_pause_counts_what_it_skips);
  g_test_add_func ("/feed/columns-follow-the-events", test_columns_follow_the_events);
  return g_test_run ();
}
