/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What only a multiplexed PMU or a machine-wide event brings about. */

#include "pq-metric.h"

static PqRow *
make_row (guint64 count)
{
  PqRow *row = pq_row_new (&(PqRow){ "db", "q" });

  row->count = row->estimated_count = count;
  row->wall_sum_ns = count * 1000;
  return row;
}

static PqRowEvent *
add_event (PqRow *row, const char *name, guint64 count, guint64 sum)
{
  return pq_row_add_event (
      row, &(PqRowEvent){ name, "", 1, .total = { count, sum }, .self = { count, sum / 2 } });
}

static void
assert_cycles (const PqRow *row, PqAggregate aggregate, PerfEventStatus status, double expected)
{
  PqValue value = pq_row_get (row, &(PqField){ PQ_FIELD_EVENT, "cycles" }, aggregate, FALSE);

  g_assert_cmpint (value.status, ==, status);
  g_assert_cmpfloat (pq_value_get_sort_key (value), ==, expected);
}

static void
test_missing_results (void)
{
  g_autoptr (PqRow) row = make_row (10);

  assert_cycles (row, PQ_AGGREGATE_SUM, PERF_EVENT_STATUS_NOT_COUNTED, -1);
  add_event (row, "cycles", 4, 400);
  assert_cycles (row, PQ_AGGREGATE_MEAN, PERF_EVENT_STATUS_SCALED, 100);
  assert_cycles (row, PQ_AGGREGATE_SUM, PERF_EVENT_STATUS_PARTIAL, 400);
  add_event (row, "cycles", 6, 600);
  assert_cycles (row, PQ_AGGREGATE_SUM, PERF_EVENT_STATUS_COUNTED, 1000);
}

static void
test_inexact_results (void)
{
  g_autoptr (PqRow) row = make_row (10);
  PqRowEvent *event = add_event (row, "cycles", 10, 1000);

  event->n_scaled = 1;
  assert_cycles (row, PQ_AGGREGATE_SUM, PERF_EVENT_STATUS_SCALED, 1000);
  event->n_partial = 1;
  assert_cycles (row, PQ_AGGREGATE_MEAN, PERF_EVENT_STATUS_PARTIAL, 100);
}

static void
test_machine_wide (void)
{
  g_autoptr (PqRow) row = make_row (10);
  PqRowEvent *event = add_event (row, "cycles", 10, 1000);

  event->flags = PERF_EVENT_FLAGS_MACHINE_WIDE;
  event->scale = 0.25;
  assert_cycles (row, PQ_AGGREGATE_MEAN, PERF_EVENT_STATUS_COUNTED, 25);
  assert_cycles (row, PQ_AGGREGATE_SUM, PERF_EVENT_STATUS_NOT_COUNTED, -1);
}

static void
test_metrics (void)
{
  g_autoptr (PqRow) row = make_row (10);

  add_event (row, "instructions", 10, 3000);
  add_event (row, "cycles", 5, 500);
  g_assert_cmpint (pq_row_get_metric (row, "ipc").status, ==, PERF_EVENT_STATUS_NOT_COUNTED);
  add_event (row, "cycles", 5, 500);
  g_assert_cmpint (pq_row_get_metric (row, "ipc").status, ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpfloat (pq_row_get_metric (row, "ipc").number, ==, 3);

  pq_row_find_event (row, "cycles")->n_partial = 1;
  g_assert_cmpint (pq_row_get_metric (row, "ipc").status, ==, PERF_EVENT_STATUS_NOT_COUNTED);
}

static void
test_gain (void)
{
  g_autoptr (PqRow) before = make_row (10);
  g_autoptr (PqRow) now = make_row (15);
  g_autoptr (PqRow) gain = NULL;
  g_autoptr (PqRow) after_reset = NULL;

  add_event (before, "cycles", 10, 1000);
  add_event (now, "cycles", 15, 1100);
  gain = pq_row_new_gain (now, before);
  g_assert_cmpuint (gain->count, ==, 5);
  assert_cycles (gain, PQ_AGGREGATE_MEAN, PERF_EVENT_STATUS_COUNTED, 20);
  assert_cycles (gain, PQ_AGGREGATE_MAX, PERF_EVENT_STATUS_NOT_COUNTED, -1);

  /* It was reset, and has since passed its old count. */
  now->first_ns = 1;
  after_reset = pq_row_new_gain (now, before);
  g_assert_cmpuint (after_reset->count, ==, 15);
  assert_cycles (after_reset, PQ_AGGREGATE_SUM, PERF_EVENT_STATUS_COUNTED, 1100);
}

static void
test_saturation (void)
{
  g_autoptr (PqRow) row = make_row (2);

  add_event (row, "cycles", 1, G_MAXUINT64 - 1);
  g_assert_cmpuint (add_event (row, "cycles", 1, 5)->total.sum, ==, G_MAXUINT64);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/rows/results-without-a-number-are-not-zeros", test_missing_results);
  g_test_add_func ("/rows/one-inexact-result-marks-the-row", test_inexact_results);
  g_test_add_func ("/rows/machine-wide-values-have-no-sum", test_machine_wide);
  g_test_add_func ("/rows/a-ratio-needs-the-same-results", test_metrics);
  g_test_add_func ("/rows/gain-notices-a-reset", test_gain);
  g_test_add_func ("/rows/sums-saturate", test_saturation);
  return g_test_run ();
}
