/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Whatever the host does, it keeps running, and gets a right number or a reason. */

#include "process.h"
#include "support.h"
#include "worker.h"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static PerfEventsCounters *counters;

/* The manual allows the millisecond after a host has interfered to be wrong. */
static void
outlast_the_last_reading (void)
{
  g_usleep (2000);
}

static void
count_in_child (gpointer spanning)
{
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);
  perf_query_end (spanning);
  assert_missing (spanning, "page-faults", PERF_EVENT_STATUS_NOT_COUNTED, "forked");
  assert_counts_exactly (counters);
  perf_events_counters_set_enabled (counters, FALSE);
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);
}

static void
test_fork (void)
{
  g_autoptr (GPtrArray) workers = start_workers (2, (WorkerFunc) assert_counts_exactly, counters);
  g_autoptr (PerfQuery) spanning = perf_query_begin (counters, "spanning");

  touch_pages (100);
  run_in_child (count_in_child, spanning);
  perf_query_end (spanning);

  /* The child's switching off has not reached the parent's counters. */
  g_assert_cmpuint (get_total (spanning, "page-faults"), >=, 100);
  assert_counts_exactly (counters);
}

static void
test_exec (void)
{
  char *argv[] = { "sh", "-c", "! ls -l /proc/self/fd | grep -e perf_event -e /io -e schedstat",
                   NULL };
  int status = -1;
  pid_t pid;

  set_list (counters, "all");
  assert_counts_exactly (counters);
  /* This runs no fork handlers. */
  g_assert_cmpint (posix_spawnp (&pid, "sh", NULL, NULL, argv, environ), ==, 0);
  waitpid (pid, &status, 0);
  g_assert_cmpint (status, ==, 0);
}

static void
be_daemon (gpointer unused)
{
  guint n_open;

  closefrom (3);
  for (guint i = 0; i < 20; i++)
    g_assert_no_errno (open ("/dev/null", O_RDONLY | O_CLOEXEC));
  n_open = count_descriptors ();
  assert_counts_exactly (counters);
  perf_events_counters_set_enabled (counters, FALSE);
  g_assert_cmpuint (count_descriptors (), ==, n_open);
}

static void
detach (gpointer unused)
{
  g_assert_no_errno (setsid ());
  assert_counts_exactly (counters);
  run_in_child (be_daemon, NULL);
}

static void
test_daemonise (void)
{
  assert_counts_exactly (counters);
  run_in_child (detach, NULL);
}

static gpointer
churn (gpointer stop)
{
  for (guint i = 0; !g_atomic_int_get ((int *) stop); i++)
    {
      set_list (counters, i % 2 == 0 ? "default" : EIGHT_EVENTS);
      for (guint n = 0; n < 100; n++)
        perf_query_unref (perf_query_begin (counters, "churn"));
    }
  return NULL;
}

static void
count_alone (gpointer unused)
{
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);
  assert_counts_exactly (counters);
}

static void
test_fork_among_busy_threads (void)
{
  int stop = FALSE;
  GThread *first = g_thread_new (NULL, churn, &stop);
  GThread *second = g_thread_new (NULL, churn, &stop);

  for (guint i = 0; i < 30; i++)
    run_in_child (count_alone, NULL);
  g_atomic_int_set (&stop, TRUE);
  g_thread_join (first);
  g_thread_join (second);
}

static void
exit_inside (gpointer query)
{
  perf_query_enter (query);
  exit (0);
}

static void
test_exit_from_a_thread (void)
{
  static int never;
  static PerfQuery *query;

  g_thread_unref (g_thread_new (NULL, churn, &never));
  query = perf_query_begin (counters, "unfinished");
  start_workers (1, exit_inside, query);
  g_assert_not_reached ();
}

static void *
wait_inside (void *query)
{
  /* The request is pending all through the library's opens and reads. */
  pthread_cancel (pthread_self ());
  perf_query_enter (query);
  touch_pages (100);
  perf_query_unref (perf_query_begin (counters, "delivered"));
  perf_query_set_name (query, "cancelled");
  pause ();
  return NULL;
}

static void
test_cancelled_thread (void)
{
  g_autoptr (PerfQuery) query = NULL;
  guint n_before;
  void *outcome = NULL;
  pthread_t thread;

  set_list (counters, "all");
  perf_events_counters_attach (counters, NULL);
  n_before = count_descriptors ();
  query = perf_query_new (counters, NULL, NULL);
  pthread_create (&thread, NULL, wait_inside, query);
  pthread_join (thread, &outcome);
  perf_query_end (query);
  g_assert_true (outcome == PTHREAD_CANCELED);
  g_assert_cmpstr (perf_result_get_name (perf_query_get_result (query)), ==, "cancelled");
  g_assert_cmpuint (get_total (query, "page-faults"), >=, 100);
  g_assert_cmpuint (count_descriptors (), ==, n_before);
}

static void
assert_io_denied (gpointer unused)
{
  g_autoptr (PerfQuery) query = run_touching (counters, 100);

  assert_faults (get_total (query, "page-faults"), 100);
  assert_missing (query, "read-chars", PERF_EVENT_STATUS_DENIED, "PR_SET_DUMPABLE");
}

static void
test_dropped_privileges (void)
{
  set_list (counters, EIGHT_EVENTS ",read-chars");
  assert_counts_exactly (counters);
  become_nobody ();
  prctl (PR_SET_DUMPABLE, 0);
  assert_counts_exactly (counters);
  g_ptr_array_unref (start_workers (2, assert_io_denied, NULL));
  prctl (PR_SET_DUMPABLE, 1);
}

static void
test_lowered_limit (void)
{
  g_autoptr (GPtrArray) workers = start_workers (5, (WorkerFunc) assert_counts_exactly, counters);
  struct rlimit before, none;

  getrlimit (RLIMIT_NOFILE, &before);
  none = (struct rlimit){ 0, before.rlim_max };
  setrlimit (RLIMIT_NOFILE, &none);
  run_on_all (workers, (WorkerFunc) assert_counts_exactly, counters);
  set_list (counters, "default");
  run_on_all (workers, (WorkerFunc) assert_counts_exactly, counters);
  setrlimit (RLIMIT_NOFILE, &before);
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);
  g_assert_cmpuint (count_messages ("70%"), ==, 1);
}

static void
test_no_locked_memory (void)
{
  /* The kernel lets each user lock 516 KiB for each CPU even so. */
  guint n_threads = MIN (400, 80 * g_get_num_processors ());
  g_autoptr (GPtrArray) workers = NULL;

  set_limit (RLIMIT_MEMLOCK, 0);
  set_list (counters, "page-faults");
  workers = start_workers (n_threads, (WorkerFunc) assert_counts_exactly, counters);
  g_assert_cmpuint (count_perf_mappings (), <=,
                    1 + 516 / 16 * (guint64) sysconf (_SC_NPROCESSORS_ONLN));
}

static void
test_no_proc (void)
{
  g_autoptr (PerfQuery) query = NULL;

  mount_privately ("tmpfs", "/proc");
  set_list (counters, "all");
  query = run_touching (counters, 100);
  assert_faults (get_total (query, "page-faults"), 100);
  g_assert_cmpint (get_flags (query, "page-faults"), ==, 0);
  assert_missing (query, "read-chars", PERF_EVENT_STATUS_UNSUPPORTED, "/proc is not mounted");
  /* A leak checker would miss it too. */
  _exit (0);
}

static void
ignore (int number)
{
}

static void
test_signal_storm (void)
{
  struct sigaction interrupting = { .sa_handler = ignore };
  struct itimerval storm = { { 0, 50 }, { 0, 50 } }, calm = { 0 };

  sigaction (SIGALRM, &interrupting, NULL);
  setitimer (ITIMER_REAL, &storm, NULL);
  for (guint i = 0; i < 100; i++)
    {
      set_list (counters, i % 2 == 0 ? "default" : "all");
      assert_counts_exactly (counters);
    }
  setitimer (ITIMER_REAL, &calm, NULL);
}

static void
test_host_disables_counters (void)
{
  g_autoptr (PerfQuery) interrupted = perf_query_begin (counters, "interrupted");

  touch_pages (10);
  prctl (PR_TASK_PERF_EVENTS_DISABLE);
  touch_pages (10);
  outlast_the_last_reading ();
  perf_query_end (interrupted);
  assert_missing (interrupted, "page-faults", PERF_EVENT_STATUS_NOT_COUNTED,
                  "switched its counters");
  assert_counts_exactly (counters);
}

/* Returns whether the query had numbers, which must be right. */
static gboolean
count_or_say_why (guint n_pages, guint64 spin_ns)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "after the call");

  touch_pages (n_pages);
  spin (spin_ns);
  if (spin_ns > 0)
    sleep_times (1);
  perf_query_end (query);
  if (get_status (query, "voluntary-switches") != PERF_EVENT_STATUS_NOT_COUNTED)
    g_assert_cmpuint (get_total (query, "voluntary-switches"), >=, spin_ns > 0);
  if (get_status (query, "page-faults") == PERF_EVENT_STATUS_NOT_COUNTED)
    return FALSE;
  assert_faults (get_total (query, "page-faults"), n_pages);
  assert_faults (get_total (query, "minor-faults"), n_pages);
  return TRUE;
}

static glong
count_switches (void)
{
  struct rusage usage;

  getrusage (RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void
test_host_disables_between_queries (void)
{
  set_list (counters, "task-clock,page-faults,minor-faults,voluntary-switches");
  for (guint round = 0; round < 12; round++)
    {
      gboolean sleeps = round % 3 != 0;

      /* Counters are opened again at most once in 10 ms. */
      g_usleep (11000);
      g_assert_true (count_or_say_why (1, 0));
      /* A switch before the call changes the page, as if the counters still ran. */
      sleep_times (round % 3 == 2);
      prctl (PR_TASK_PERF_EVENTS_DISABLE);
      if (sleeps)
        outlast_the_last_reading ();
      for (guint i = 0; i < 10; i++)
        count_or_say_why (1, sleeps ? 0 : 200000);
    }

  for (gulong sleep_us = 20; sleep_us < 1000; sleep_us *= 3)
    {
      glong n_switches;

      g_usleep (11000);
      n_switches = count_switches ();
      g_assert_true (count_or_say_why (1, 0));
      prctl (PR_TASK_PERF_EVENTS_DISABLE);
      /* After a switch the sleep has to be a long one. */
      g_usleep (count_switches () == n_switches ? sleep_us : 2000);
      for (guint i = 0; i < 10; i++)
        count_or_say_why (1, 0);
    }
}

static void
test_host_reenables_counters (void)
{
  g_autoptr (PerfQuery) query = NULL;

  assert_counts_exactly (counters);
  prctl (PR_TASK_PERF_EVENTS_DISABLE);
  touch_pages (10);
  prctl (PR_TASK_PERF_EVENTS_ENABLE);
  spin (2000000);
  query = run_touching (counters, 100);
  assert_faults (get_total (query, "page-faults"), 100);
  assert_faults (get_total (query, "minor-faults"), 100);
}

static void
test_host_reuses_our_descriptors (void)
{
  int first, last, waiting = 0;
  int fds[2];

  g_assert_no_errno (pipe (fds));
  first = dup (0);
  close (first);
  set_list (counters, EIGHT_EVENTS ",read-chars");
  assert_counts_exactly (counters);
  last = dup (0);
  close (last);
  for (int fd = first; fd < last; fd++)
    dup2 (fds[0], fd);
  g_assert_cmpint (write (fds[1], (char[4000]){ 0 }, 4000), ==, 4000);

  /* It notices at the first read, and opens its own again. */
  outlast_the_last_reading ();
  assert_counts_exactly (counters);
  perf_events_counters_set_enabled (counters, FALSE);
  for (int fd = first; fd < last; fd++)
    g_assert_no_errno (fcntl (fd, F_GETFD));
  ioctl (fds[0], FIONREAD, &waiting);
  g_assert_cmpint (waiting, >=, 4000 - 100);
  g_assert_cmpuint (count_perf_mappings (), ==, 0);
}

/* A lone value's reading has no count of members that would give another file away. */
static void
test_host_reuses_our_leader (void)
{
  guint64 words[512];
  int fds[2], waiting = 0;
  int leader;

  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    words[i] = (guint64) (i + 1) << 40;
  g_assert_no_errno (pipe (fds));
  g_assert_cmpint (write (fds[1], words, sizeof words), ==, sizeof words);
  leader = dup (0);
  close (leader);
  set_list (counters, "task-clock,page-faults,context-switches");
  assert_counts_exactly (counters);
  dup2 (fds[0], leader);

  for (guint i = 0; i < 5; i++)
    {
      g_autoptr (PerfQuery) query = NULL;

      outlast_the_last_reading ();
      query = perf_query_begin (counters, "nap");
      sleep_times (1);
      perf_query_end (query);
      g_assert_cmpuint (get_total (query, "context-switches"), <, 1000);
    }
  ioctl (fds[0], FIONREAD, &waiting);
  g_assert_cmpint (waiting, >=, sizeof words - 4 * sizeof *words);
}

static void
test_errno_is_kept (void)
{
  PerfQuery *query;

  set_list (counters, "all");
  errno = EDOM;
  query = perf_query_begin (counters, "errno");
  perf_query_set_label (query, "key", "\xff");
  perf_query_leave (query);
  perf_query_enter (query);
  perf_query_unref (query);
  g_assert_cmpint (errno, ==, EDOM);
}

static void
log_inside_a_query (const char *domain, GLogLevelFlags level, const char *text, gpointer n_calls)
{
  set_list (counters, "page-faults,cgroup-switches:u");
  assert_counts_exactly (counters);
  ++*(guint *) n_calls;
}

static void
test_log_handler_runs_queries (void)
{
  guint n_calls = 0;

  g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, log_inside_a_query, &n_calls);
  set_list (counters, "page-faults,context-switches:u");
  perf_query_unref (run_touching (counters, 1));
  g_assert_cmpuint (n_calls, >=, 2);
  g_assert_null (perf_query_get_current ());
  assert_counts_exactly (counters);
}

static void
count_in_handler (const char *domain, GLogLevelFlags level, const char *text, gpointer n_calls)
{
  set_list (counters, "page-faults,context-switches:u");
  assert_counts_exactly (counters);
  ++*(guint *) n_calls;
}

static void
test_first_query_in_log_handler (void)
{
  GLogLevelFlags fatal = G_LOG_FATAL_MASK | G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL;
  guint n_calls = 0;

  g_log_set_always_fatal (fatal);
  g_log_set_handler ("host", G_LOG_LEVEL_MESSAGE, count_in_handler, &n_calls);
  g_log ("host", G_LOG_LEVEL_MESSAGE, "to be written to a database");
  g_assert_cmpuint (n_calls, ==, 1);
  g_assert_cmpint (g_log_set_always_fatal (fatal), ==, fatal);
}

static void
note_fatal_mask (const char *domain, GLogLevelFlags level, const char *text, gpointer mask)
{
  *(GLogLevelFlags *) mask = g_log_set_always_fatal (G_LOG_FATAL_MASK);
}

static void
count_in_task (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  perf_query_unref (run_touching (counters, 1));
}

static void
test_fatal_masks_are_the_hosts (void)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, NULL, NULL);
  GLogLevelFlags seen = 0;

  g_log_set_always_fatal (G_LOG_FATAL_MASK | G_LOG_LEVEL_CRITICAL);
  g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, note_fatal_mask, &seen);
  set_list (counters, "context-switches:u");
  /* GTask marks its threads much as GLib marks one that is in a handler. */
  g_task_run_in_thread_sync (task, count_in_task);
  g_assert_cmpint (seen, ==, G_LOG_FATAL_MASK | G_LOG_LEVEL_CRITICAL);
  g_assert_cmpint (g_log_set_always_fatal (G_LOG_FATAL_MASK), ==, G_LOG_FATAL_MASK);
  g_assert_cmpint (g_log_set_fatal_mask ("perfq", G_LOG_FATAL_MASK), ==, G_LOG_FATAL_MASK);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  counters = new_counters (EIGHT_EVENTS);
  add_test ("/hosts/fork", ALSO_UNPRIVILEGED, test_fork);
  add_test ("/hosts/exec-inherits-nothing", ANYWHERE, test_exec);
  add_test ("/hosts/daemonise", ANYWHERE, test_daemonise);
  /* A sanitizer's own locks do not survive the first three, and TSan cannot see GTask's. */
  if (!SANITIZED)
    {
      add_test ("/hosts/fork-among-busy-threads", ANYWHERE, test_fork_among_busy_threads);
      add_test ("/hosts/exit-from-a-thread", ANYWHERE, test_exit_from_a_thread);
      add_test ("/hosts/cancelled-thread", ANYWHERE, test_cancelled_thread);
      add_test ("/hosts/fatal-masks-are-the-hosts", ANYWHERE, test_fatal_masks_are_the_hosts);
    }
  add_test ("/hosts/dropped-privileges", NEEDS_ROOT, test_dropped_privileges);
  add_test ("/hosts/lowered-descriptor-limit", ANYWHERE, test_lowered_limit);
  add_test ("/hosts/no-locked-memory", ALSO_UNPRIVILEGED, test_no_locked_memory);
  add_test ("/hosts/no-proc", NEEDS_ROOT, test_no_proc);
  add_test ("/hosts/signal-storm", ANYWHERE, test_signal_storm);
  add_test ("/hosts/disables-our-counters", NEEDS_PERF, test_host_disables_counters);
  add_test ("/hosts/disables-between-queries", NEEDS_PERF, test_host_disables_between_queries);
  add_test ("/hosts/reenables-our-counters", NEEDS_PERF, test_host_reenables_counters);
  add_test ("/hosts/reuses-our-descriptors", NEEDS_PERF, test_host_reuses_our_descriptors);
  add_test ("/hosts/reuses-our-leader", NEEDS_PERF, test_host_reuses_our_leader);
  add_test ("/hosts/errno-is-kept", ANYWHERE, test_errno_is_kept);
  add_test ("/hosts/log-handler-runs-queries", ANYWHERE, test_log_handler_runs_queries);
  add_test ("/hosts/first-query-in-a-log-handler", ANYWHERE, test_first_query_in_log_handler);
  return g_test_run ();
}
