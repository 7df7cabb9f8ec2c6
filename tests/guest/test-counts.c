/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Hardware counts against loops whose length is known. */

#include "pmu.h"

#include "fixture.h"
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_ROUNDS 5
#define N_LENGTHS 8

static void
expect_loop (PerfEventsCounters *counters, const char *event, guint64 n)
{
  for (guint i = 0; i < N_ROUNDS; i++)
    {
      g_autoptr (PerfResult) result = measure (counters, n);

      expect_instructions (get_count (result, event), 2 * n);
      if (in_guest)
        g_assert_cmpint (get_status (result, event), ==, PERF_EVENT_STATUS_COUNTED);
    }
}

/* The instructions of one query beyond those of its loop. */
typedef struct
{
  gint64 counted;
  gint64 witnessed; /* by a counter of the test's own, from before the query until after it */
} Overhead;

static Overhead
measure_overhead (PerfEventsCounters *counters, int witness, gint64 n)
{
  gint64 before = read_counter (witness);
  g_autoptr (PerfResult) result = measure (counters, n);
  gint64 witnessed = read_counter (witness) - before;
  gint64 counted = (gint64) get_count (result, "instructions:u");

  expect_instructions (counted, 2 * n);
  g_assert_cmpint (counted, <=, witnessed);
  return (Overhead){ counted - 2 * n, witnessed - 2 * n };
}

/* The overhead is a constant, except that an interrupt can repeat a reading. The witness sees
 * that too, so a round may exceed the constant only by as much as the witness does. */
static void
test_loop (Reads reads)
{
  static const char *const lists[] = { "instructions:u", "default,instructions:u" };
  int witness = open_pinned_instructions ();

  for (guint i = 0; i < (in_guest ? G_N_ELEMENTS (lists) : 1); i++)
    {
      g_autoptr (Counters) counters = start (lists[i]);
      Overhead rounds[N_LENGTHS * N_ROUNDS];
      Overhead calm = { 0, G_MAXINT64 };
      guint n_rounds = 0;

      for (gint64 n = 1; n_rounds < G_N_ELEMENTS (rounds); n *= 10)
        for (guint j = 0; j < N_ROUNDS; j++, n_rounds++)
          {
            rounds[n_rounds] = measure_overhead (counters, witness, n);
            if (rounds[n_rounds].witnessed < calm.witnessed)
              calm = rounds[n_rounds];
          }

      g_test_message ("%s: the constant is %" G_GINT64_FORMAT, lists[i], calm.counted);
      for (guint j = 0; in_guest && j < n_rounds; j++)
        {
          g_assert_cmpint (rounds[j].counted, >=, calm.counted);
          g_assert_cmpint (rounds[j].counted - calm.counted, <=,
                           rounds[j].witnessed - calm.witnessed);
        }
    }
  close (witness);
}

static void
test_modes_add_up (Reads reads)
{
  g_autoptr (Counters) counters = start ("instructions,instructions:u,instructions:k");
  g_autoptr (PerfResult) result = NULL;
  g_autoptr (PerfQuery) query = NULL;
  guint64 user, kernel;

  query = perf_query_begin (counters, "calls");
  for (guint i = 0; i < 1000; i++)
    getppid ();
  ctl_work_loop (1000000);
  perf_query_end (query);

  result = perf_result_ref (perf_query_get_result (query));
  user = get_count (result, "instructions:u");
  kernel = get_count (result, "instructions:k");
  g_assert_cmpfloat_with_epsilon ((double) user, 2010000, 10000);
  g_assert_cmpuint (kernel, >, 1000 * 50);
  g_assert_cmpfloat_with_epsilon ((double) get_count (result, "instructions"),
                                  (double) (user + kernel), MAX_OVERHEAD);
}

#define N_THREADS 4
#define THREAD_LOOPS 10000000

static gpointer
work (gpointer query)
{
  perf_query_enter (query);
  ctl_work_loop (THREAD_LOOPS);
  perf_query_leave (query);
  ctl_work_loop (THREAD_LOOPS);
  return NULL;
}

/* The threads preempt each other, so the kernel keeps swapping their counters. */
static void
test_threads_and_children (Reads reads)
{
  g_autoptr (Counters) counters = start ("instructions:u");
  g_autoptr (PerfQuery) parent = perf_query_new (counters, "parent", NULL);
  g_autoptr (PerfQuery) child = perf_query_new (counters, "child", parent);
  GThread *threads[N_THREADS];
  PerfResult *result;
  guint64 count;

  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new (NULL, work, child);
  work (parent);
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
  perf_query_end (child);
  perf_query_end (parent);

  result = perf_query_get_result (child);
  g_assert_cmpuint (perf_result_get_n_threads (result), ==, N_THREADS);
  for (guint i = 0; i < N_THREADS; i++)
    {
      g_assert_true (perf_result_get_thread_value (result, i, "instructions:u", &count));
      expect_instructions (count, 2 * THREAD_LOOPS);
    }
  g_assert_true (
      perf_result_get_self_value (perf_query_get_result (parent), "instructions:u", &count));
  expect_instructions (count, 2 * THREAD_LOOPS);
  if (in_guest)
    g_assert_cmpuint (get_count (perf_query_get_result (parent), "instructions:u"), ==,
                      count + get_count (result, "instructions:u"));
}

static void
test_forked_child_counts_its_own (Reads reads)
{
  g_autoptr (Counters) counters = start ("instructions:u");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "forks");
  pid_t child = fork ();
  int status;

  if (child == 0)
    {
      alarm (60);
      perf_query_end (query);
      g_assert_false (
          perf_result_get_value (perf_query_get_result (query), "instructions:u", NULL));
      expect_loop (counters, "instructions:u", 1000000);
      _exit (0);
    }
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
  perf_query_end (query);
  g_assert_cmpuint (get_count (perf_query_get_result (query), "instructions:u"), <, 1000000);
  expect_loop (counters, "instructions:u", 1000);
}

static void
test_switched_off_is_no_zero (Reads reads)
{
  g_autoptr (Counters) counters = start ("instructions:u,cycles:u");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "stopped");

  g_assert_no_errno (prctl (PR_TASK_PERF_EVENTS_DISABLE));
  ctl_work_loop (20000000);
  perf_query_end (query);
  g_assert_cmpint (get_status (perf_query_get_result (query), "instructions:u"), ==,
                   PERF_EVENT_STATUS_NOT_COUNTED);
  expect_loop (counters, "instructions:u", 1000);
}

/* The guest's processor runs one instruction in each cycle, and in each nanosecond. */
static void
test_metrics (Reads reads)
{
  g_autoptr (Counters) counters = start ("default");
  g_autoptr (PerfResult) result = NULL;
  double value;

  result = measure (counters, 5000000);
  g_assert_true (perf_result_get_metric (result, "ipc", &value));
  g_assert_cmpfloat_with_epsilon (value, 1, 0.001);
  g_assert_true (perf_result_get_metric (result, "ipc", NULL));
  g_assert_cmpfloat_with_epsilon ((double) get_count (result, "cycles"),
                                  (double) get_count (result, "task-clock"), 100000);
  g_assert_cmpint (get_status (result, "branch-misses"), ==, PERF_EVENT_STATUS_UNSUPPORTED);
  g_assert_false (perf_result_get_metric (result, "branch-miss-rate", &value));
}

static void
test_every_spelling (Reads reads)
{
  static const char *const names[] = {
    "PAPI_TOT_INS:u",
    "perfinstructions:u",
    "r8:u",
    "inst_retired:u",
    "INST_RETIRED:u",
    "armv8_pmuv3/instructions/u",
    "armv8_pmuv3/event=0x8/u",
    "armv8_pmuv3/inst_retired,long/u",
    "arm_n1::INST_RETIRED:u", /* only libpfm4 knows this one */
  };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autoptr (Counters) counters = start (names[i]);

      expect_loop (counters, names[i], 100000);
    }
}

/* The guest's PMU beside one that counts nothing. Its kernel refuses a generic event that names a
 * PMU. */
static void
test_big_little (void)
{
  g_autoptr (Fixture) fixture = NULL;
  g_autoptr (Counters) counters = NULL;

  fixture = fixture_new ("absent/type: 1\n"
                         "absent/events/inst_retired: config=0xfff\n"
                         "absent/cpus: 1\n");
  fixture_add (fixture, fixture_arm64);
  counters = start ("instructions:u");
  expect_loop (counters, "instructions:u", 100000);
  g_assert_false (g_array_index (get_meter (counters)->groups, PerfGroup, 0).mapped);
}

/* Each event of the catalogue that the probe offers gives a query a number, and no other does. */
static void
test_probe_agrees_with_queries (void)
{
  g_autoptr (GPtrArray) values = NULL;
  g_autoptr (GString) available = g_string_new (NULL);

  if (!need_pmu (BY_SYSCALL))
    return;
  values = perfq_probe_events (NULL, NULL);
  for (guint i = 0; i < values->len; i++)
    {
      PerfEventInfo *event = perf_event_value_get_event (values->pdata[i]);
      PerfEventStatus status = perf_event_value_get_status (values->pdata[i]);
      g_autoptr (Counters) counters = NULL;
      g_autoptr (PerfResult) result = NULL;

      if (event->event->kind != PERF_EVENT_KIND_HARDWARE ||
          strchr (event->event->name, '/') != NULL)
        continue;
      counters = start (event->event->name);
      result = measure (counters, 1000);
      if (in_guest || status != PERF_EVENT_STATUS_COUNTED)
        g_assert_cmpint (get_status (result, event->event->name), ==, status);
      if (status == PERF_EVENT_STATUS_COUNTED)
        g_string_append_printf (available, "%s ", event->event->name);
    }
  if (in_guest)
    g_assert_true (g_str_has_prefix (available->str, "cycles instructions "));
}

void
add_count_tests (void)
{
  add_test_for_each_read ("/counts/loop-reads-2n-plus-a-constant", test_loop);
  add_test_for_each_read ("/counts/threads-and-children", test_threads_and_children);
  add_test_for_each_read ("/counts/forked-child-counts-its-own", test_forked_child_counts_its_own);
  add_test_for_each_read ("/counts/switched-off-is-no-zero", test_switched_off_is_no_zero);
  g_test_add_func ("/counts/probe-agrees-with-queries", test_probe_agrees_with_queries);
  if (!in_guest)
    return;
  add_test_for_each_read ("/counts/modes-add-up", test_modes_add_up);
  add_test_for_each_read ("/counts/metrics", test_metrics);
  add_test_for_each_read ("/counts/every-spelling", test_every_spelling);
  add_guest_test ("/counts/big-little", test_big_little);
}
