/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* More events than counters. The guest has six for any event, and one for cycles. */

#include "pmu.h"

#include <unistd.h>

#define N_EVENTS 12

static void
expect_groups (PerfEventsCounters *counters, const char *sizes)
{
  GArray *groups = get_meter (counters)->groups;
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < groups->len; i++)
    g_string_append_printf (text, "%s%u", i > 0 ? " " : "",
                            g_array_index (groups, PerfGroup, i).n_members);
  g_assert_cmpstr (text->str, ==, sizes);
}

/* NULL after skipping the test. */
static PerfEventsCounters *
start_too_many (void)
{
  g_autofree char *list = list_instructions (N_EVENTS);
  g_autoptr (Counters) counters = start (list);

  if (in_guest)
    expect_groups (counters, "6 6");
  if (get_meter (counters)->groups->len > 1)
    return g_steal_pointer (&counters);
  g_test_skip ("This PMU has room for all the events");
  return NULL;
}

/* A host's speed varies, and with it the share of the work that each turn sees. Yet one group or
 * another sees each instruction, so the estimates, taken back to their turns, add up to the loop.
 */
static void
test_long_query_scales (Reads reads)
{
  const guint64 n = in_guest ? 50000000 : 2000000000;
  const double expected = 2.0 * (double) n;
  g_autoptr (Counters) counters = start_too_many ();
  g_autoptr (PerfResult) result = NULL;
  GArray *groups;
  double seen = 0;
  guint event = 0;

  if (counters == NULL)
    return;
  result = measure (counters, n);
  groups = get_meter (counters)->groups;
  for (guint i = 0; i < groups->len; i++)
    {
      guint n_members = g_array_index (groups, PerfGroup, i).n_members;
      double of_leader = (double) get_count (result, nth_name (event));

      for (guint j = 0; j < n_members; j++, event++)
        {
          g_autoptr (PerfEventValue) value = perf_result_dup_event_value (result, nth_name (event));
          double estimate = (double) get_count (result, nth_name (event));
          double coverage = perf_event_value_get_coverage (value);

          g_assert_cmpint (perf_event_value_get_status (value), ==, PERF_EVENT_STATUS_SCALED);
          g_assert_cmpfloat_with_epsilon (estimate, of_leader, expected / 1000);
          seen += estimate * coverage / n_members;
          if (!in_guest)
            continue;
          g_assert_cmpfloat_with_epsilon (estimate, expected, expected / 100);
          g_assert_cmpfloat_with_epsilon (coverage, 0.5, 0.05);
        }
    }
  g_assert_cmpuint (event, ==, N_EVENTS);
  g_assert_cmpfloat_with_epsilon (seen, expected, expected / 100);
}

/* Each event is exact or has no number, but for the few queries that a turn ends in. */
static void
test_short_queries_are_not_counted (Reads reads)
{
  g_autoptr (Counters) counters = start_too_many ();
  guint tally[PERF_EVENT_STATUS_NO_DESCRIPTORS + 1] = { 0 };
  const guint n_queries = 2000;

  for (guint i = 0; counters != NULL && i < n_queries; i++)
    {
      g_autoptr (PerfResult) result = measure (counters, 2000);

      for (guint j = 0; j < N_EVENTS; j++)
        {
          PerfEventStatus status = get_status (result, nth_name (j));

          tally[status]++;
          if (status == PERF_EVENT_STATUS_COUNTED)
            expect_instructions (get_count (result, nth_name (j)), 4000);
          else if (status != PERF_EVENT_STATUS_SCALED)
            g_assert_false (perf_result_get_value (result, nth_name (j), NULL));
        }
      if (i % 100 == 0)
        usleep (100);
    }

  /* One group is on the PMU at a time, so nearly every query lacks an event. */
  if (counters != NULL)
    g_assert_cmpuint (tally[PERF_EVENT_STATUS_NOT_COUNTED], >, 0.9 * n_queries);
  if (in_guest)
    {
      g_assert_cmpuint (tally[PERF_EVENT_STATUS_COUNTED], >, 0.49 * n_queries * N_EVENTS);
      g_assert_cmpuint (tally[PERF_EVENT_STATUS_NOT_COUNTED], >, 0.49 * n_queries * N_EVENTS);
    }
}

/* Most of its intervals see only one of the groups. In the others, the kernel's work to
 * change turns is scaled up too, which makes a count of user mode up to 1% low. */
static void
test_many_short_intervals_scale (Reads reads)
{
  g_autoptr (Counters) counters = start_too_many ();
  g_autoptr (PerfQuery) query = perf_query_new (counters, "callbacks", NULL);

  for (guint i = 0; i < 100; i++)
    {
      perf_query_enter (query);
      ctl_work_loop (500000);
      perf_query_leave (query);
    }
  perf_query_end (query);
  for (guint i = 0; i < N_EVENTS; i++)
    g_assert_cmpfloat_with_epsilon (
        (double) get_count (perf_query_get_result (query), nth_name (i)), 1e8, 2e6);
}

static void
expect_all_scale (PerfEventsCounters *counters, guint n_events)
{
  g_autoptr (PerfResult) result = measure (counters, 20000000);

  for (guint i = 0; i < n_events; i++)
    g_assert_cmpfloat_with_epsilon ((double) get_count (result, nth_name (i)), 4e7, 4e5);
}

static void
test_what_fits_is_one_group (void)
{
  g_autofree char *six = list_instructions (6);
  g_autofree char *list = g_strconcat (six, ",branch-misses,cycles,page-faults", NULL);
  g_autoptr (Counters) counters = start (list);
  g_autoptr (PerfResult) result = NULL;

  expect_groups (counters, "7");
  result = measure (counters, 10000000);
  for (guint i = 0; i < 6; i++)
    expect_instructions (get_count (result, nth_name (i)), 20000000);
  g_assert_cmpint (get_status (result, "cycles"), ==, PERF_EVENT_STATUS_COUNTED);
}

static void
test_split_beside_a_watchdog (void)
{
  g_autofree char *list = list_instructions (6);
  g_autoptr (Counters) counters = NULL;
  int watchdog;

  watchdog = open_pinned_instructions ();
  counters = start (list);
  expect_groups (counters, "5 1");
  expect_all_scale (counters, 6);
  close (watchdog);
}

static void
test_braces_stay_together (void)
{
  g_autofree char *five = list_instructions (5);
  g_autofree char *list = g_strconcat (five, ",{r8:u,cycles:u,instructions:u}", NULL);
  g_autoptr (Counters) counters = start (list);
  g_autoptr (PerfResult) result = NULL;
  double ipc;

  expect_groups (counters, "5 3");
  result = measure (counters, 20000000);
  g_assert_cmpint (get_status (result, "cycles:u"), ==, PERF_EVENT_STATUS_SCALED);
  g_assert_true (perf_result_get_metric (result, "ipc", &ipc));
  g_assert_cmpfloat_with_epsilon (ipc, 1, 0.0001);
}

static void
test_braces_too_large (void)
{
  g_autofree char *seven = list_instructions (7);
  g_autofree char *list = g_strconcat ("{", seven, "}", NULL);
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfResult) result = NULL;
  int watchdog;

  watchdog = open_pinned_instructions ();
  counters = start (list);
  result = measure (counters, 1000);
  for (guint i = 0; i < 7; i++)
    {
      g_autoptr (PerfEventValue) value = perf_result_dup_event_value (result, nth_name (i));

      if (i < 5)
        expect_instructions (get_count (result, nth_name (i)), 2000);
      else
        g_assert_nonnull (strstr (perf_event_value_get_reason (value), "Make the group smaller"));
    }
  close (watchdog);
}

/* A group is not too large because another list, or a profiler, has its turn on the PMU. */
static void
test_braces_beside_another_list (void)
{
  g_autofree char *five = list_instructions (5);
  g_autofree char *list = g_strconcat ("{", five, "}", NULL);
  g_autoptr (Counters) other = NULL;
  g_autoptr (Counters) counters = NULL;

  other = start ("instructions,instructions:u,instructions:k");
  counters = start (list);
  expect_groups (counters, "5");
  expect_all_scale (counters, 5);
}

/* With the PMU full of another list, no group can be tried. */
static void
test_split_beside_a_full_pmu (void)
{
  g_autofree char *list = list_instructions (6);
  g_autoptr (Counters) other = NULL;
  g_autoptr (Counters) counters = NULL;

  other = start (list);
  counters = start (list);
  expect_all_scale (counters, 6);
  expect_all_scale (other, 6);
}

void
add_sharing_tests (void)
{
  add_test_for_each_read ("/sharing/long-query-scales", test_long_query_scales);
  add_test_for_each_read ("/sharing/short-queries-are-not-counted",
                          test_short_queries_are_not_counted);
  if (!in_guest)
    return;
  add_test_for_each_read ("/sharing/many-short-intervals-scale", test_many_short_intervals_scale);
  add_guest_test ("/sharing/what-fits-is-one-group", test_what_fits_is_one_group);
  add_guest_test ("/sharing/split-beside-a-watchdog", test_split_beside_a_watchdog);
  add_guest_test ("/sharing/split-beside-a-full-pmu", test_split_beside_a_full_pmu);
  add_guest_test ("/sharing/braces-stay-together", test_braces_stay_together);
  add_guest_test ("/sharing/braces-too-large", test_braces_too_large);
  add_guest_test ("/sharing/braces-beside-another-list", test_braces_beside_another_list);
}
