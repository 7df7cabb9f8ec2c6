/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reading counters without a system call. */

#include "pmu.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/time.h>
#include <unistd.h>

#define N_QUERIES 1000

/* A counter of this thread's system calls that owes nothing to the meters, or -1. */
static int
open_syscall_counter (void)
{
  struct perf_event_attr attr = { .size = sizeof attr };
  g_autoptr (PerfEventInfo) event = NULL;
  guint64 config;

  if (unshare (CLONE_NEWNS) == 0 && mount (NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0)
    mount ("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL);
  event = perf_event_info_lookup ("raw_syscalls:sys_enter", NULL);
  if (event == NULL || !perf_event_info_get_encoding (event, &attr.type, &config))
    return -1;
  attr.config = config;
  return perf_kernel.event_open (&attr, 0, -1, -1);
}

/* The system calls made by N_QUERIES queries, or -1 after skipping the test. */
static gint64
count_syscalls (PerfEventsCounters *counters, gboolean sleeping)
{
  int fd = open_syscall_counter ();
  gint64 before, after;

  if (fd < 0)
    {
      g_assert_false (in_guest);
      g_test_skip ("Counting system calls needs root and tracefs");
      return -1;
    }
  before = read_counter (fd);
  for (guint i = 0; i < N_QUERIES; i++)
    {
      perf_result_unref (measure (counters, 100));
      if (sleeping)
        usleep (100);
    }
  after = read_counter (fd);
  close (fd);

  after -= before + 1 + (sleeping ? N_QUERIES : 0);
  g_test_message ("%" G_GINT64_FORMAT " system calls in %d queries", after, N_QUERIES);
  return after;
}

static void
test_syscalls (Reads reads)
{
  g_autoptr (Counters) counters = start ("instructions:u,cycles:u");
  gint64 n_calls = count_syscalls (counters, FALSE);

  if (in_guest)
    g_assert_cmpint (n_calls, ==, reads == IN_USER_SPACE ? 0 : 2 * N_QUERIES);
  /* A host may lack the timer, or a clock that needs no system call. */
  else if (reads == IN_USER_SPACE)
    g_assert_cmpint (n_calls, <, N_QUERIES);
}

static void
test_no_syscall_after_sleep (void)
{
  g_autoptr (Counters) counters = start ("instructions,cycles");

  g_assert_cmpint (count_syscalls (counters, TRUE), ==, 0);
}

/* What is left: the software events' reading each millisecond, and one for a
 * group whose turn on the PMU has just ended. */
static void
test_few_syscalls_for_long_lists (void)
{
  g_autofree char *twelve = list_instructions (12);
  const char *const lists[] = { "default", twelve };

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      g_autoptr (Counters) counters = start (lists[i]);

      g_assert_cmpint (count_syscalls (counters, FALSE), <=, N_QUERIES / 100);
    }
}

/* As in most x86 virtual machines, whose pages lack cap_user_time. */
static void
test_without_the_timer (void)
{
  g_autoptr (Counters) counters = start ("instructions:u");
  g_autoptr (PerfEventValue) value = NULL;
  g_autoptr (PerfQuery) query = NULL;

  g_array_index (get_meter (counters)->groups, PerfGroup, 0).has_timer = FALSE;
  g_assert_cmpint (count_syscalls (counters, FALSE), <=, N_QUERIES / 100);

  /* The time asleep is not time enabled. */
  query = perf_query_begin (counters, "sleeps");
  ctl_work_loop (500000);
  usleep (50000);
  perf_query_end (query);
  value = perf_result_dup_event_value (perf_query_get_result (query), "instructions:u");
  g_assert_cmpint (perf_event_value_get_status (value), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpfloat_with_epsilon ((double) perf_event_value_get_time_enabled (value), 1e6, 1e5);
  expect_instructions (get_count (perf_query_get_result (query), "instructions:u"), 1000000);
}

/* The page then keeps cap_user_rdpmc, and reading the register would be SIGILL. A query
 * that begins in one way and ends in the other shows that the two agree on all 64 bits. */
static void
test_access_changes_in_a_query (void)
{
  g_autoptr (Counters) counters = start ("instructions:u");

  for (int access = 0; access <= 1; access++)
    {
      g_autoptr (PerfQuery) query = perf_query_begin (counters, "changes");
      const PerfGroup *group;

      set_sysctl ("perf_user_access", access);
      usleep (1000);
      ctl_work_loop (1000000);
      perf_query_end (query);

      group = &g_array_index (get_meter (counters)->groups, PerfGroup, 0);
      g_assert_true (group->members[0].page->cap_user_rdpmc);
      g_assert_cmpint (group->members[0].page->index != 0, ==, access);
      g_assert_cmpfloat_with_epsilon (
          (double) get_count (perf_query_get_result (query), "instructions:u"), 2010000, 10000);
    }
}

/* The page still offers the register, until the thread next sleeps. */
static void
test_access_ends_while_running (void)
{
  g_autoptr (Counters) counters = start ("instructions:u");
  g_autoptr (PerfResult) result = NULL;

  set_sysctl ("perf_user_access", 0);
  result = measure (counters, 1000);
  expect_instructions (get_count (result, "instructions:u"), 2000);
}

/* The kernel restarts a counter at half its range, so a query must pass 2^31. */
static void
test_counter_wraps (void)
{
  const guint64 n = (G_GUINT64_CONSTANT (1) << 30) + 1000000;
  g_autoptr (Counters) counters = start ("instructions:u");
  g_autoptr (PerfResult) result = NULL;

  g_assert_cmpuint (
      g_array_index (get_meter (counters)->groups, PerfGroup, 0).members[0].page->pmc_width, ==,
      32);
  result = measure (counters, n);
  expect_instructions (get_count (result, "instructions:u"), 2 * n);
}

static void
sleep_briefly (int signal_number)
{
  usleep (1);
}

/* The signals land all over the readings, and each takes the counters off the PMU and back. */
static void
test_interrupted_reads (void)
{
  struct itimerval timer = { { 0, 97 }, { 0, 97 } };
  g_autoptr (Counters) counters = start ("instructions:u,cycles:u");

  signal (SIGALRM, sleep_briefly);
  g_assert_no_errno (setitimer (ITIMER_REAL, &timer, NULL));
  for (guint i = 0; i < 20000; i++)
    {
      guint64 n = 1 + i % 100;
      g_autoptr (PerfResult) result = measure (counters, n);

      expect_instructions (get_count (result, "instructions:u"), 2 * n);
      g_assert_cmpint (get_status (result, "instructions:u"), ==, PERF_EVENT_STATUS_COUNTED);
    }
  g_assert_no_errno (setitimer (ITIMER_REAL, &(struct itimerval){ 0 }, NULL));
}

void
add_user_read_tests (void)
{
  add_test_for_each_read ("/reads/syscalls-per-query", test_syscalls);
  if (!in_guest)
    return;
  add_guest_test ("/reads/no-syscall-after-sleep", test_no_syscall_after_sleep);
  add_guest_test ("/reads/few-syscalls-for-long-lists", test_few_syscalls_for_long_lists);
  add_guest_test ("/reads/without-the-timer", test_without_the_timer);
  add_guest_test ("/reads/access-changes-in-a-query", test_access_changes_in_a_query);
  add_guest_test ("/reads/access-ends-while-running", test_access_ends_while_running);
  add_guest_test ("/reads/counter-wraps", test_counter_wraps);
  add_guest_test ("/reads/interrupted", test_interrupted_reads);
}
