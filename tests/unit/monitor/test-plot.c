/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"
#include "monitor-plot.h"
#include "pq-log-schema.h"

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
  series = get_series (store, wall);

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
add_step (MonitorSums *sums, guint from_minute, guint to_minute, guint64 count)
{
  PqStatistics *step = pq_statistics_new ();

  step->since_ns = from_minute * PQ_MINUTE_NS;
  step->now_ns = sums->statistics->now_ns = to_minute * PQ_MINUTE_NS;
  if (count > 0)
    {
      PqRow *row = pq_row_new (&(PqRow){ "app", "q" });

      row->count = count;
      row->wall_sum_ns = count * count * 1000;
      pq_statistics_add (step, row);
    }
  g_ptr_array_add (sums->steps, step);
}

static void
test_a_merged_hour_is_as_wide_as_its_steps (void)
{
  g_autoptr (GListStore) metrics = monitor_metrics_new ();
  g_autoptr (MonitorSums) sums = monitor_sums_new (pq_statistics_new ());
  const double rates[] = { 0.25, 0.25, 0.25, 0.25, NAN, 1 };
  g_autoptr (MonitorPlot) count = NULL;
  g_autoptr (MonitorPlot) mean = NULL;

  sums->steps = g_ptr_array_new_with_free_func ((GDestroyNotify) pq_statistics_free);
  sums->step_ns = 15 * PQ_MINUTE_NS;
  add_step (sums, 0, 60, 60);
  add_step (sums, 60, 75, 0);
  add_step (sums, 75, 80, 20);

  count = monitor_plot_new_steps (sums, monitor_metrics_get (metrics, 0), MONITOR_STAT_COUNT);
  assert_labels (count->y_ticks, "0|1|2|3|4");
  assert_labels (count->x_ticks, "Jan 1|00:30|01:00");
  g_assert_cmpuint (count->points->len, ==, G_N_ELEMENTS (rates));
  for (guint i = 0; i < G_N_ELEMENTS (rates); i++)
    {
      double height = g_array_index (count->points, MonitorPoint, i).height;

      g_assert_true (height == rates[i] || (isnan (height) && isnan (rates[i])));
    }

  mean = monitor_plot_new_steps (sums, monitor_metrics_get (metrics, 0), MONITOR_STAT_MEAN);
  g_assert_cmpstr (mean->summary, ==,
                   "Mean of Wall Time: 20.0 µs from 1970-01-01 01:15 to 01:20, 20 queries");
}

static void
test_small_counts_have_a_bar_each (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  g_autoptr (MonitorPlot) plot = NULL;

  add_query (store, (Query){ .total = 0 }, 3);
  ADD (store, .total = 5);
  plot = monitor_plot_new_distribution (get_series (store, get_event (store, "page-faults")),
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
      MonitorMetric metric = { .field.kind = PQ_FIELD_EVENT,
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

          monitor_series_add (series, &value, NOW);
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
  g_setenv ("TZ", "UTC", TRUE);
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/plot/a-quiet-second-is-a-gap", test_a_quiet_second_is_a_gap);
  g_test_add_func ("/plot/a-merged-hour-is-as-wide-as-its-steps",
                   test_a_merged_hour_is_as_wide_as_its_steps);
  g_test_add_func ("/plot/small-counts-have-a-bar-each", test_small_counts_have_a_bar_each);
  g_test_add_func ("/plot/any-values-fit-their-axes", test_any_values_fit_their_axes);
  return g_test_run ();
}
