/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"
#include "monitor-plot.h"

static void
assert_labels (GArray *ticks, const char *expected)
{
  g_autoptr (GString) labels = g_string_new (NULL);

  for (guint i = 0; i < ticks->len; i++)
    g_string_append_printf (labels, i > 0 ? "|%s" : "%s",
                            g_array_index (ticks, MonitorTick, i).label);
  g_assert_cmpstr (labels->str, ==, expected);
}

static double
get_height (const MonitorPlot *plot, guint seconds_ago)
{
  return g_array_index (plot->points, MonitorPoint, plot->points->len - seconds_ago).height;
}

static void
test_a_quiet_second_is_a_gap (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  const MonitorMetric *wall = monitor_metrics_get (store->metrics, 0);
  g_autoptr (MonitorPlot) mean = NULL;
  g_autoptr (MonitorPlot) max = NULL;
  g_autoptr (MonitorPlot) later = NULL;
  const MonitorSeries *series;

  ADD (store, .wall_ns = 1000000);
  ADD (store, .wall_ns = 3000000);
  ADD (store, .wall_ns = 4000000, .second = 2);
  series = monitor_group_get_series (store->all->all, wall);

  mean = monitor_plot_new_timeline (series, wall, MONITOR_STAT_MEAN, NOW + 3);
  assert_labels (mean->y_ticks, "0 ns|1.00 ms|2.00 ms|3.00 ms|4.00 ms");
  g_assert_cmpfloat (get_height (mean, 3), ==, 0.5);
  g_assert_true (isnan (get_height (mean, 2)));
  g_assert_cmpfloat (get_height (mean, 1), ==, 1);

  max = monitor_plot_new_timeline (series, wall, MONITOR_STAT_MAX, NOW + 3);
  g_assert_cmpfloat (get_height (max, 3), ==, 0.75);

  later = monitor_plot_new_timeline (series, wall, MONITOR_STAT_MEAN,
                                     NOW + 3 + MONITOR_TIMELINE_SECONDS);
  g_assert_cmpstr (later->summary, ==, "Mean of Wall Time: no values in the last two minutes");
}

static void
test_small_counts_have_a_bar_each (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  g_autoptr (MonitorPlot) plot = NULL;

  add_query (store, (Query){ .total = 0 }, 3);
  ADD (store, .total = 5);
  plot = monitor_plot_new_distribution (get_series (store, "page-faults"),
                                        get_event (store, "page-faults"));
  g_assert_cmpstr (g_array_index (plot->points, MonitorPoint, 0).label, ==, "3 queries with 0");
  g_assert_cmpstr (g_array_index (plot->points, MonitorPoint, 5).label, ==, "1 query with 5");
  g_assert_cmpstr (plot->summary, ==, "4 queries · p50 0 · p95 5 · p99 5");
  assert_labels (plot->y_ticks, "0|1|2|3");
}

static void
assert_on_axis (GArray *ticks)
{
  g_assert_cmpuint (ticks->len, >, 0);
  for (guint i = 0; i < ticks->len; i++)
    g_assert_cmpfloat_with_epsilon (g_array_index (ticks, MonitorTick, i).position, 0.5, 0.5001);
}

static void
test_any_values_fit_their_axes (void)
{
  static const char *const units[] = { "", "ns", "bytes", "Joules" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint round = 0; round < 2000; round++)
    {
      MonitorMetric metric = { .kind = PQ_FIELD_EVENT,
                               .name = "m",
                               .unit = (char *) units[round % 4] };
      g_autoptr (MonitorSeries) series = monitor_series_new (1);
      g_autoptr (MonitorPlot) plot = NULL;
      double low = g_rand_double_range (random, -3, 30);
      double spread = pow (g_rand_double (random), 4) * 14;
      guint n = g_rand_int_range (random, 1, 20);
      guint64 n_in_bars = 0;

      for (guint i = 0; i < n; i++)
        {
          PqValue value = { floor (exp (low + g_rand_double (random) * spread)) };

          monitor_series_add (series, &value, NAN, NOW);
        }

      plot = monitor_plot_new_distribution (series, &metric);
      assert_on_axis (plot->x_ticks);
      assert_on_axis (plot->markers);
      for (guint i = 0; i < plot->points->len; i++)
        {
          const MonitorPoint *bar = &g_array_index (plot->points, MonitorPoint, i);

          g_assert_false (bar->height > 1);
          n_in_bars += bar->label != NULL ? g_ascii_strtoull (bar->label, NULL, 10) : 0;
        }
      g_assert_cmpuint (n_in_bars, ==, n);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/plot/a-quiet-second-is-a-gap", test_a_quiet_second_is_a_gap);
  g_test_add_func ("/plot/small-counts-have-a-bar-each", test_small_counts_have_a_bar_each);
  g_test_add_func ("/plot/any-values-fit-their-axes", test_any_values_fit_their_axes);
  return g_test_run ();
}
