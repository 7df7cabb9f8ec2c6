/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* When descriptors are opened and closed, and what a thread keeps. */

#include "counting/perf-kernel-private.h"
#include "process.h"
#include "support.h"
#include "worker.h"
#include <fcntl.h>
#include <unistd.h>

static PerfKernel real;
static guint n_opens;

static int
count_open (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  g_atomic_int_inc (&n_opens);
  return real.event_open (attr, pid, cpu, group_fd);
}

static void
test_queries_open_nothing (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("all");

  perf_kernel.event_open = count_open;
  assert_counts_exactly (counters);
  g_assert_cmpuint (n_opens, >=, MAX (count_perf_descriptors (), 1));
  n_opens = 0;
  for (guint i = 0; i < 10000; i++)
    perf_query_unref (perf_query_begin (counters, "again"));
  g_assert_cmpuint (n_opens, ==, 0);
}

static void
test_idle_threads_release (void)
{
  guint n_before = count_descriptors ();
  g_autoptr (PerfEventsCounters) counters = new_counters ("all");
  g_autoptr (GPtrArray) workers = start_workers (8, (WorkerFunc) assert_counts_exactly, counters);

  g_assert_cmpuint (count_perf_descriptors (), >=, 24);
  set_list (counters, "page-faults");
  g_assert_cmpuint (count_descriptors (), ==, n_before);
  run_on_all (workers, (WorkerFunc) assert_counts_exactly, counters);
  g_assert_cmpuint (count_descriptors (), ==, n_before + 8);

  perf_events_counters_set_enabled (counters, FALSE);
  g_assert_cmpuint (count_descriptors (), ==, n_before);
  g_assert_cmpuint (count_perf_mappings (), ==, 0);
}

static void
test_exit_and_finalise_release (void)
{
  PerfEventsCounters *counters = new_counters ("page-faults");
  g_autoptr (GPtrArray) workers = NULL;

  /* What keeps a thread's first open from taking milliseconds. */
  g_assert_cmpuint (count_perf_mappings (), ==, 1);
  workers = start_workers (4, (WorkerFunc) assert_counts_exactly, counters);
  g_ptr_array_set_size (workers, 1);
  g_assert_cmpuint (count_perf_descriptors (), ==, 1);
  g_ptr_array_set_size (workers, 0);
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);
  g_assert_cmpuint (count_perf_mappings (), ==, 1);

  assert_counts_exactly (counters);
  g_object_unref (counters);
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);
  g_assert_cmpuint (count_perf_mappings (), ==, 0);
}

static void
test_busy_holder_closes_on_leave (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) query = perf_query_new (counters, "long", NULL);
  g_autoptr (Worker) worker = worker_new ();

  worker_run (worker, (WorkerFunc) perf_query_enter, query);
  perf_events_counters_set_enabled (counters, FALSE);
  g_assert_cmpuint (count_perf_descriptors (), ==, 1);
  worker_run (worker, (WorkerFunc) perf_query_leave, query);
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);

  /* The query keeps its list, and opens it anew. */
  perf_query_enter (query);
  touch_pages (100);
  perf_query_end (query);
  assert_faults (get_total (query, "page-faults"), 100);
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);
  g_assert_cmpuint (count_perf_mappings (), ==, 0);
}

static void
test_baseline_dies_with_descriptor (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("task-clock,page-faults");
  g_autoptr (PerfQuery) long_query = run_touching (counters, 5000);
  g_autoptr (PerfQuery) short_query = NULL;

  set_list (counters, "page-faults,context-switches,task-clock");
  short_query = run_touching (counters, 2);
  assert_faults (get_total (long_query, "page-faults"), 5000);
  assert_faults (get_total (short_query, "page-faults"), 2);
  g_assert_cmpuint (get_total (short_query, "task-clock"), <=,
                    perf_result_get_wall_ns (perf_query_get_result (short_query)));
}

static void
test_prepare_thread (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults,minor-faults");
  g_autoptr (PerfDescriptorsHolder) holder = perf_events_counters_prepare_thread (counters);

  g_assert_cmpint (perf_descriptors_holder_get_thread_id (holder), ==, gettid ());
  g_assert_cmpuint (perf_descriptors_holder_get_n_descriptors (holder), ==, 2);
  perf_kernel.event_open = count_open;
  assert_counts_exactly (counters);
  g_assert_cmpuint (n_opens, ==, 0);

  perf_events_counters_set_enabled (counters, FALSE);
  g_assert_cmpuint (perf_descriptors_holder_get_n_descriptors (holder), ==, 0);
  g_assert_null (perf_events_counters_prepare_thread (counters));
}

static guint n_over_budget;

static void
count_within_budget (gpointer counters)
{
  g_autoptr (PerfQuery) query = run_touching (counters, 100);

  assert_faults (get_total (query, "page-faults"), 100);
  if (get_status (query, "alignment-faults") == PERF_EVENT_STATUS_COUNTED)
    return;
  assert_missing (query, "alignment-faults", PERF_EVENT_STATUS_NO_DESCRIPTORS, "70%");
  g_assert_cmpint (get_flags (query, "page-faults"), ==, PERF_EVENT_FLAGS_STAND_IN);
  n_over_budget++;
}

static void
test_budget (void)
{
  g_autoptr (PerfEventsCounters) counters =
      new_counters ("page-faults,minor-faults,major-faults,alignment-faults");
  guint n_within = (280 - count_descriptors ()) / 4;
  g_autoptr (GPtrArray) workers = NULL;
  gint64 deadline;

  set_limit (RLIMIT_NOFILE, 400);
  workers = start_workers (100, count_within_budget, counters);
  g_assert_cmpuint (count_perf_descriptors (), ==, (guint64) 4 * n_within);
  g_assert_cmpuint (n_over_budget, ==, 100 - n_within);
  g_assert_cmpuint (count_messages ("70%"), ==, 1);

  for (guint i = 0; i < 120; i++)
    g_assert_no_errno (open ("/dev/null", O_RDONLY | O_CLOEXEC));

  /* Once there is room, a thread that went without gets its descriptors. */
  g_ptr_array_remove_range (workers, 0, 99);
  deadline = g_get_monotonic_time () + 20 * G_TIME_SPAN_SECOND;
  do
    {
      g_assert_cmpint (g_get_monotonic_time (), <, deadline);
      g_usleep (50000);
      n_over_budget = 0;
      run_on_all (workers, count_within_budget, counters);
    }
  while (n_over_budget > 0);
  g_assert_cmpuint (count_perf_descriptors (), ==, 4);
  g_assert_cmpuint (count_messages ("70%"), ==, 1);
}

static int
stat_as_before_linux_6_2 (const char *path, struct stat *status)
{
  int outcome = real.stat (path, status);

  status->st_size = 0;
  return outcome;
}

static void
test_budget_on_old_kernels (void)
{
  perf_kernel.stat = stat_as_before_linux_6_2;
  test_budget ();
}

static guint n_polls;

static int
count_poll (struct pollfd *fds, nfds_t n_fds, int timeout)
{
  n_polls++;
  return real.poll (fds, n_fds, timeout);
}

static void
test_old_kernels_seldom_scan (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (GPtrArray) workers = NULL;
  gint64 start = g_get_monotonic_time ();

  set_limit (RLIMIT_NOFILE, 1024);
  perf_kernel.stat = stat_as_before_linux_6_2;
  perf_kernel.poll = count_poll;
  workers = start_workers (200, (WorkerFunc) assert_counts_exactly, counters);

  /* Threads go faster than they come. */
  for (guint i = 0; i < 100; i++)
    {
      g_ptr_array_remove_range (workers, 0, 1);
      g_ptr_array_unref (start_workers (1, (WorkerFunc) assert_counts_exactly, counters));
    }

  /* One for each change by an eighth, and one a second. */
  g_assert_cmpint (n_polls, <=, 50 + (g_get_monotonic_time () - start) / G_USEC_PER_SEC);
}

static Worker *bystander;
static guint n_slow_calls;

static void
read_the_list (gpointer counters)
{
  g_free (perf_events_counters_dup_event_list (counters));
}

/* It returns only if the caller has left the global lock free. */
static void
let_the_bystander_work (void)
{
  worker_run (bystander, read_the_list, perf_events_counters_get_default ());
  n_slow_calls++;
}

static int
open_slowly (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  let_the_bystander_work ();
  return real.event_open (attr, pid, cpu, group_fd);
}

static int
stat_slowly (const char *path, struct stat *status)
{
  let_the_bystander_work ();
  return stat_as_before_linux_6_2 (path, status);
}

static int
poll_slowly (struct pollfd *fds, nfds_t n_fds, int timeout)
{
  let_the_bystander_work ();
  return real.poll (fds, n_fds, timeout);
}

static void
test_slow_calls_hold_no_lock (void)
{
  g_autoptr (PerfEventsCounters) counters = NULL;

  perf_events_counters_get_default ();
  bystander = worker_new ();
  set_limit (RLIMIT_NOFILE, 1024);
  perf_kernel.event_open = open_slowly;
  perf_kernel.stat = stat_slowly;
  perf_kernel.poll = poll_slowly;
  counters = new_counters ("page-faults:u");
  perf_query_unref (run_touching (counters, 1));
  /* The event that keeps the kernel warm, the budget's two calls, and the counter. */
  g_assert_cmpuint (n_slow_calls, ==, 4);
  worker_free (bystander);
}

#ifndef PERFQ_SANITIZED

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's names */
void *__libc_malloc (size_t size);
void *__libc_calloc (size_t n, size_t size);
void *__libc_realloc (void *block, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static guint n_allocations;

void *
malloc (size_t size)
{
  n_allocations++;
  return __libc_malloc (size);
}

void *
calloc (size_t nmemb, size_t size)
{
  n_allocations++;
  return __libc_calloc (nmemb, size);
}

void *
realloc (void *ptr, size_t size)
{
  n_allocations++;
  return __libc_realloc (ptr, size);
}

static void
run_nested (gpointer counters)
{
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "GET /users");
  g_autoptr (PerfQuery) child = perf_query_begin (counters, "SELECT * FROM users");

  perf_query_set_label (child, "user", "someone");
  perf_query_end (child);
  perf_query_end (parent);
  assert_faults (get_total (parent, "page-faults"), 0);
}

static void
test_no_allocation (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("all");

  for (guint i = 0; i < 10; i++)
    run_nested (counters);
  g_assert_cmpuint (n_allocations, >, 0);
  n_allocations = 0;
  for (guint i = 0; i < 1000; i++)
    run_nested (counters);
  g_assert_cmpuint (n_allocations, ==, 0);
}

static void
test_memory_per_thread (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters (EIGHT_EVENTS);
  g_autoptr (GPtrArray) workers = start_workers (100, NULL, NULL);
  gsize before;

  run_nested (counters);
  before = get_resident_bytes ();
  run_on_all (workers, run_nested, counters);
  g_assert_cmpuint ((get_resident_bytes () - before) / workers->len, <=, 32768);
}

static void
test_list_changes_do_not_grow (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  gsize before = 0;

  for (guint i = 0; i < 2000; i++)
    {
      before = i == 200 ? get_resident_bytes () : before;
      set_list (counters, i % 2 == 0 ? "page-faults" : "page-faults,minor-faults");
      run_nested (counters);
    }
  g_assert_cmpuint (get_resident_bytes (), <=, before + 65536);
}

#endif

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  real = perf_kernel;
  add_test ("/pool/10000-queries-open-nothing", ALSO_UNPRIVILEGED, test_queries_open_nothing);
  add_test ("/pool/idle-thread-releases-descriptors", NEEDS_PERF, test_idle_threads_release);
  add_test ("/pool/exit-and-finalise-release", NEEDS_PERF, test_exit_and_finalise_release);
  add_test ("/pool/busy-holder-closes-on-leave", NEEDS_PERF, test_busy_holder_closes_on_leave);
  add_test ("/pool/baseline-dies-with-descriptor", ANYWHERE, test_baseline_dies_with_descriptor);
  add_test ("/pool/prepare-thread", NEEDS_PERF, test_prepare_thread);
  add_test ("/pool/budget", NEEDS_PERF, test_budget);
  add_test ("/pool/budget-on-old-kernels", NEEDS_PERF, test_budget_on_old_kernels);
  add_test ("/pool/old-kernels-seldom-scan", NEEDS_PERF, test_old_kernels_seldom_scan);
  add_test ("/pool/slow-calls-hold-no-lock", NEEDS_PERF, test_slow_calls_hold_no_lock);
#ifndef PERFQ_SANITIZED
  add_test ("/pool/steady-state-allocates-nothing", ANYWHERE, test_no_allocation);
  add_test ("/pool/32-kib-per-thread", ANYWHERE, test_memory_per_thread);
  add_test ("/pool/list-changes-do-not-grow", ANYWHERE, test_list_changes_do_not_grow);
#endif
  return g_test_run ();
}
