/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"
#include "monitor-ranking.h"

static void
test_small_counts_are_exact (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  const double expected[] = { 60, 30.5, 30, 57, 60, 60 };

  for (guint i = 1; i <= 60; i++)
    ADD (store, .total = i, .in_children = 1);
  ADD (store, .status = PERF_EVENT_STATUS_NOT_COUNTED);

  for (MonitorStat stat = MONITOR_STAT_COUNT; stat <= MONITOR_STAT_MAX; stat++)
    g_assert_cmpfloat (
        monitor_series_get (get_series (store, get_event (store, "page-faults")), stat), ==,
        expected[stat]);
}

static void
test_percentile_of_few_is_the_maximum (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  const MonitorSeries *series;

  add_query (store, (Query){ "q", .total = 10 }, 19);
  ADD (store, "q", .total = 1029);

  series = get_series (store, get_event (store, "page-faults"));
  g_assert_cmpfloat (monitor_series_get (series, MONITOR_STAT_P95), ==, 10);
  g_assert_cmpfloat (monitor_series_get (series, MONITOR_STAT_P99), ==, 1029);
}

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static void
test_percentiles_are_within_two_percent (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (PqHistogram) histogram = pq_histogram_new ();
  double values[10000];

  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    {
      values[i] = floor (exp (g_rand_double_range (random, 0, 44)));
      pq_histogram_add (histogram, (guint64) values[i]);
    }
  qsort (values, G_N_ELEMENTS (values), sizeof (double), compare_doubles);

  for (guint percent = 1; percent <= 100; percent++)
    g_assert_cmpfloat_with_epsilon ((double) pq_histogram_get_percentile (histogram, percent) /
                                        values[percent * 100 - 1],
                                    1, 0.02);
}

static void
assert_ranking (MonitorStore *store,
                MonitorRanking ranking,
                const PqRow *app,
                const char *search,
                const char *expected)
{
  g_autoptr (MonitorSums) sums = sum_records (store);
  g_autoptr (GString) names = g_string_new (NULL);

  ranking.metrics = store->metrics;
  ranking.order.descending = TRUE;
  monitor_ranking_fill (&ranking, sums, app, search);
  for (guint i = 0; i < ranking.entries->len; i++)
    g_string_append_printf (names, i > 0 ? "|%s" : "%s",
                            g_array_index (ranking.entries, MonitorEntry, i).row->name);
  g_assert_cmpstr (names->str, ==, expected);
  monitor_ranking_clear (&ranking);
}

static void
test_ranking (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  const MonitorRanking by_mean = { .order.column = (int) get_event (store, "page-faults")->index };
  const MonitorRanking by_sum = { .order = by_mean.order, .aggregate = PQ_AGGREGATE_SUM };
  const MonitorRanking by_self = { .order = by_mean.order,
                                   .aggregate = PQ_AGGREGATE_SUM,
                                   .use_self = TRUE };
  const MonitorRanking by_count = { .order.column = MONITOR_SUMMARY_COLUMN + PQ_FIELD_COUNT };

  add_query (store, (Query){ "denied", .status = PERF_EVENT_STATUS_DENIED }, 3);
  add_query (store, (Query){ "often", .total = 10, .in_children = 9 }, 20);
  ADD (store, "dear", .total = 100, .pid = 2);

  assert_ranking (store, by_mean, NULL, "", "dear|often|denied");
  assert_ranking (store, by_sum, NULL, "", "often|dear|denied");
  assert_ranking (store, by_self, NULL, "", "dear|often|denied");
  assert_ranking (store, by_count, NULL, "", "often|denied|dear");
  assert_ranking (store, by_count, NULL, "DE", "denied|dear");
  assert_ranking (store, by_mean, &(PqRow){ "app2" }, "", "dear");
  assert_ranking (store, by_mean, &(PqRow){ "app2", .uid = 1 }, "", "");
}

static void
test_a_second_that_was_partly_forgotten_is_not_charted (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  const MonitorSeries *series;

  add_query (store, (Query){ "q" }, MONITOR_RECENT_MAX_RECORDS);
  add_query (store, (Query){ "q", .second = 1 }, 5);
  series = get_series (store, monitor_metrics_get (store->metrics, 0));
  ADD (store, "q", .second = 1);
  ADD (store, "q2", .second = 1);
  g_assert_null (monitor_series_get_second (series, NOW));
  g_assert_cmpuint (monitor_series_get_second (series, NOW + 1)->count, ==, 6);
}

static void
test_dearest_are_of_one_name_and_come_once (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  g_autoptr (MonitorRecord) logged = NULL;

  ADD (store, .total = 1000);
  logged = monitor_store_make_record (store, get_latest (store)->result);
  monitor_store_watch_dearest (store, monitor_dearest_new (&(PqRow){ "app1", "q" },
                                                           get_event (store, "page-faults"), 0,
                                                           G_MAXINT64));
  monitor_dearest_offer (store->dearest, logged);
  ADD (store, "q2", .total = 2000);
  ADD (store, .total = 2000, .pid = 2);
  ADD (store, .total = 2000, .status = PERF_EVENT_STATUS_DENIED);
  for (guint i = 0; i < 101; i++)
    ADD (store, .total = i * 37 % 101);

  g_assert_cmpuint (store->dearest->rows->len, ==, MONITOR_N_DEAREST);
  for (guint i = 0; i < MONITOR_N_DEAREST; i++)
    g_assert_cmpuint (((MonitorRecord *) store->dearest->rows->pdata[i])->result->total.values[0],
                      ==, i > 0 ? 101 - i : 1000);
}

static void
test_events_past_the_limit_keep_wall_time (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  for (guint i = 1; i < 1000; i++)
    {
      g_autofree char *event = g_strdup_printf ("r%u", i);

      ADD (store, .event = event);
      g_assert_cmpuint (get_latest (store)->schema->n_slots, ==, i < MONITOR_MAX_METRICS ? 2 : 1);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/statistics/small-counts-are-exact", test_small_counts_are_exact);
  g_test_add_func ("/statistics/percentiles-are-within-two-percent",
                   test_percentiles_are_within_two_percent);
  g_test_add_func ("/statistics/percentile-of-few-is-the-maximum",
                   test_percentile_of_few_is_the_maximum);
  g_test_add_func ("/statistics/ranking", test_ranking);
  g_test_add_func ("/statistics/a-second-that-was-partly-forgotten-is-not-charted",
                   test_a_second_that_was_partly_forgotten_is_not_charted);
  g_test_add_func ("/statistics/dearest-are-of-one-name-and-come-once",
                   test_dearest_are_of_one_name_and_come_once);
  g_test_add_func ("/statistics/events-past-the-limit-keep-wall-time",
                   test_events_past_the_limit_keep_wall_time);
  return g_test_run ();
}
