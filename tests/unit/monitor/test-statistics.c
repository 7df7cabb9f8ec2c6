/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"
#include "monitor-ranking.h"

static void
test_small_counts_are_exact (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  const double expected[] = { 1830, 1770, 30.5, 30, 57, 60, 60 };

  for (guint i = 1; i <= 60; i++)
    ADD (store, .total = i, .in_children = 1);
  ADD (store, .status = PERF_EVENT_STATUS_NOT_COUNTED);

  for (MonitorStat stat = MONITOR_STAT_SUM; stat <= MONITOR_STAT_MAX; stat++)
    g_assert_cmpfloat (monitor_series_get (get_series (store, "page-faults"), stat), ==,
                       expected[stat]);
}

static void
test_percentile_of_few_is_the_maximum (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  const MonitorSeries *series;

  add_query (store, (Query){ "q", .total = 10 }, 19);
  ADD (store, "q", .total = 1029);

  series = get_series (store, "page-faults");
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
                const char *app_path,
                const char *search,
                int column,
                const char *expected)
{
  g_autoptr (GPtrArray) groups = monitor_rank_groups (monitor_store_get_scope (store, app_path),
                                                      get_event (store, "page-faults"), search,
                                                      (MonitorOrder){ column, TRUE });
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < groups->len; i++)
    g_string_append_printf (names, i > 0 ? "|%s" : "%s",
                            ((MonitorGroup *) groups->pdata[i])->key.name);
  g_assert_cmpstr (names->str, ==, expected);
}

static void
test_ranking (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  monitor_store_add_app (store, "/app2");
  add_query (store, (Query){ "denied", .status = PERF_EVENT_STATUS_DENIED }, 3);
  add_query (store, (Query){ "often", .total = 10 }, 20);
  ADD (store, "dear", .total = 100, .pid = 2);

  assert_ranking (store, NULL, "", MONITOR_STAT_MEAN, "dear|often|denied");
  assert_ranking (store, NULL, "", MONITOR_STAT_SUM, "often|dear|denied");
  assert_ranking (store, NULL, "", MONITOR_COLUMN_COUNT, "often|denied|dear");
  assert_ranking (store, NULL, "DE", MONITOR_COLUMN_NAME, "denied|dear");
  assert_ranking (store, "/app2", "", MONITOR_STAT_MEAN, "dear");
}

static void
test_names_past_the_limit_share_a_row (void)
{
  /* Wall time and one event each. */
  const guint n_fitting = MONITOR_MAX_SERIES / 2;
  g_autoptr (MonitorStore) store = monitor_store_new ();

  for (guint i = 0; i < n_fitting + 1000; i++)
    {
      g_autofree char *name = g_strdup_printf ("%u", i);

      g_assert_true ((store->all->other == NULL) == (i <= n_fitting));
      ADD (store, name, .total = 1);
    }
  g_assert_cmpuint (store->all->other->count, ==, 1000);
  g_assert_cmpuint (get_series (store, "page-faults")->sums.total.sum, ==, n_fitting + 1000);

  monitor_store_clear (store);
  g_assert_cmpuint (store->series_budget, ==, MONITOR_MAX_SERIES);
}

static void
test_an_application_returns_its_room (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  monitor_store_add_app (store, "/app1");
  ADD (store, "q");
  monitor_store_remove_app (store, "/app1");
  g_assert_cmpuint (store->series_budget, ==, MONITOR_MAX_SERIES - 2);
  assert_ranking (store, NULL, "", MONITOR_STAT_MEAN, "q");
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
  g_test_add_func ("/statistics/names-past-the-limit-share-a-row",
                   test_names_past_the_limit_share_a_row);
  g_test_add_func ("/statistics/an-application-returns-its-room",
                   test_an_application_returns_its_room);
  g_test_add_func ("/statistics/events-past-the-limit-keep-wall-time",
                   test_events_past_the_limit_keep_wall_time);
  return g_test_run ();
}
