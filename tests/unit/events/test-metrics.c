/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"
#include "perf-metric.h"

/* @user_data is text such as " cycles=10 instructions=25". */
static gboolean
get_value (const char *event, guint64 *value, gpointer user_data)
{
  g_autofree char *key = g_strdup_printf (" %s=", event);
  const char *found = strstr (user_data, key);

  if (found != NULL)
    *value = g_ascii_strtoull (found + strlen (key), NULL, 10);
  return found != NULL;
}

/* -1 when it is absent. */
static double
compute (const char *metric, guint64 wall_ns, const char *values)
{
  double value;

  return perfq_metric_compute (metric, wall_ns, get_value, (gpointer) values, &value) ? value : -1;
}

static void
test_values (void)
{
  static const char values[] =
      " cycles=10 instructions=25 cache-references=8 cache-misses=2"
      " branch-instructions=50 branch-misses=1 dTLB-loads=200"
      " dTLB-load-misses=1 iTLB-loads=7 iTLB-load-misses=0 task-clock=3000"
      " pipeline-slots=50 retiring-slots=20 bad-speculation-slots=5 frontend-bound-slots=10"
      " backend-bound-slots=15";
  static const double expected[] = { 2.5, 25, 2, 0.5, 0, 150, 80, 40, 40, 10, 20, 30 };
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (FIXTURE_PROCESSOR ("aarch64"));
  const char *const *metrics = perfq_list_metrics ();

  g_assert_cmpuint (g_strv_length ((char **) metrics), ==, G_N_ELEMENTS (expected));
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
    {
      g_assert_cmpfloat (compute (metrics[i], 2000, values), ==, expected[i]);
      g_assert_cmpstr (perfq_metric_get_unit (metrics[i]), ==,
                       i == 0 || i == 6 || i == 7 ? "" : "%");
    }
  g_assert_cmpfloat (compute ("dTLB-Miss-Rate", 0, values), ==, 0.5);
}

static void
test_modes_are_never_mixed (void)
{
  g_assert_cmpfloat (compute ("ipc", 0, " cycles:u=4 instructions:u=2"), ==, 0.5);
  g_assert_cmpfloat (compute ("ipc", 0, " cycles=1 cycles:k=4 instructions:k=8"), ==, 2);
  g_assert_cmpfloat (compute ("ipc", 0, " cycles=4 instructions:u=2"), ==, -1);
  g_assert_cmpfloat (compute ("ipc", 0, " cycles:k=4 instructions:u=2"), ==, -1);
}

static void
test_absent (void)
{
  g_assert_cmpfloat (compute ("ipc", 0, " cycles=4"), ==, -1);
  g_assert_cmpfloat (compute ("ipc", 0, " cycles=0 instructions=2"), ==, -1);
  g_assert_cmpfloat (compute ("cpu-utilization", 0, " task-clock=5"), ==, -1);
  g_assert_cmpfloat (compute ("cycles", 1, " cycles=4"), ==, -1);
  g_assert_null (perfq_metric_get_unit ("cycles"));
}

static PerfEventStatus
get_status (const char *event, gpointer user_data)
{
  guint64 status = PERF_EVENT_STATUS_NOT_COUNTED;

  get_value (event, &status, user_data);
  return status;
}

/* In @statuses, 0 is counted, 1 scaled, 2 partial and 5 denied. */
static void
expect_ipc_inputs (const char *statuses, const char *expected, PerfEventStatus expected_status)
{
  PerfEventStatus status;
  const char *const *inputs =
      perfq_metric_find_inputs ("IPC", get_status, (gpointer) statuses, &status);
  g_autofree char *joined = inputs != NULL ? g_strjoinv (",", (char **) inputs) : NULL;

  g_assert_cmpstr (joined, ==, expected);
  g_assert_cmpint (status, ==, expected_status);
}

static void
test_inputs_are_counted_or_scaled (void)
{
  expect_ipc_inputs (" cycles=0 instructions=0", "instructions,cycles", PERF_EVENT_STATUS_COUNTED);
  expect_ipc_inputs (" cycles=1 instructions=0", "instructions,cycles", PERF_EVENT_STATUS_SCALED);
  expect_ipc_inputs (" cycles=0 instructions=2", NULL, PERF_EVENT_STATUS_NOT_COUNTED);
  expect_ipc_inputs (" cycles=5 instructions=0", NULL, PERF_EVENT_STATUS_NOT_COUNTED);
  expect_ipc_inputs (" cycles=0 instructions:u=0", NULL, PERF_EVENT_STATUS_NOT_COUNTED);
  expect_ipc_inputs (" cycles=2 instructions=1 cycles:u=0 instructions:u=0",
                     "instructions:u,cycles:u", PERF_EVENT_STATUS_COUNTED);
}

static void
test_formula (void)
{
  static const guint64 inputs[] = { 30, 20, 0 };
  double value;

  g_assert_true (perfq_metric_evaluate ("ipc", 0, inputs, 2, &value));
  g_assert_cmpfloat (value, ==, 1.5);
  g_assert_true (perfq_metric_evaluate ("cpu-utilization", 60, inputs, 1, &value));
  g_assert_cmpfloat (value, ==, 50);
  g_assert_false (perfq_metric_evaluate ("ipc", 0, inputs, 1, &value));
  g_assert_false (perfq_metric_evaluate ("ipc", 0, inputs + 1, 2, &value));
  g_assert_false (perfq_metric_evaluate ("cycles", 1, inputs, 2, &value));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/metrics/values", test_values);
  g_test_add_func ("/metrics/modes-are-never-mixed", test_modes_are_never_mixed);
  g_test_add_func ("/metrics/absent", test_absent);
  g_test_add_func ("/metrics/inputs-are-counted-or-scaled", test_inputs_are_counted_or_scaled);
  g_test_add_func ("/metrics/formula", test_formula);
  return g_test_run ();
}
