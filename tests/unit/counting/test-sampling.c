/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every root query has the same chance of being counted. */

#include "counting/perf-kernel-private.h"
#include "process.h"
#include "support.h"
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define EVERY 4
#define N_LIVES 600
#define N_PLACES 7

static PerfEventsCounters *counters;

static gboolean
is_next_picked (void)
{
  g_autoptr (PerfQuery) query = perf_query_new (counters, NULL, NULL);

  return perf_query_is_active (query);
}

/* A bit for each query of a short life that was picked. */
static guint
run_short_life (void)
{
  guint picks = 0;

  for (guint place = 0; place < N_PLACES; place++)
    picks |= (guint) is_next_picked () << place;
  return picks;
}

/* Each place expects 150 picks with a deviation of 10.6, which passes 70 once in 10¹⁰ runs. */
static void
assert_places_are_alike (guint (*live) (void))
{
  guint n_picks[N_PLACES] = { 0 };

  for (guint i = 0; i < N_LIVES; i++)
    {
      guint picks = live ();

      for (guint place = 0; place < N_PLACES; place++)
        n_picks[place] += picks >> place & 1;
    }
  for (guint place = 0; place < N_PLACES; place++)
    g_assert_cmpfloat_with_epsilon (n_picks[place], (double) N_LIVES / EVERY, 70);
}

static guint
live_in_child (void)
{
  pid_t pid = fork ();
  int status = -1;

  g_assert_no_errno (pid);
  if (pid == 0)
    _exit ((int) run_short_life ());
  g_assert_cmpint (waitpid (pid, &status, 0), ==, pid);
  g_assert_true (WIFEXITED (status));
  return WEXITSTATUS (status);
}

static void
test_children_of_an_idle_parent (void)
{
  assert_places_are_alike (live_in_child);
}

static void
test_children_of_a_busy_parent (void)
{
  /* This leaves most of a batch of tickets unspent. */
  for (guint i = 0; i < 70; i++)
    is_next_picked ();
  assert_places_are_alike (live_in_child);
}

static gpointer
run_thread (gpointer unused)
{
  return GUINT_TO_POINTER (run_short_life ());
}

static guint
live_in_thread (void)
{
  return GPOINTER_TO_UINT (g_thread_join (g_thread_new (NULL, run_thread, NULL)));
}

static void
test_short_threads (void)
{
  assert_places_are_alike (live_in_thread);
}

static guint
live_after_new_rate (void)
{
  perf_events_counters_set_sample_every (counters, 1000);
  is_next_picked ();
  perf_events_counters_set_sample_every (counters, EVERY);
  return run_short_life ();
}

static guint
live_after_full_rate (void)
{
  perf_events_counters_set_sample_every (counters, 1);
  g_assert_true (is_next_picked ());
  perf_events_counters_set_sample_every (counters, EVERY);
  return run_short_life ();
}

static guint
live_after_switching_on (void)
{
  perf_events_counters_set_enabled (counters, FALSE);
  perf_events_counters_set_enabled (counters, TRUE);
  return run_short_life ();
}

static void
test_changed_settings (void)
{
  assert_places_are_alike (live_after_new_rate);
  assert_places_are_alike (live_after_full_rate);
  assert_places_are_alike (live_after_switching_on);
}

static void
test_periodic_workloads (void)
{
  for (guint period = 2; period <= 24; period++)
    {
      guint n_picks[24] = { 0 };

      for (guint i = 0; i < period * EVERY * 1000; i++)
        n_picks[i % period] += is_next_picked ();
      for (guint kind = 0; kind < period; kind++)
        g_assert_cmpfloat_with_epsilon (n_picks[kind], 1000, 50);
    }
}

/* Runs queries until @n_picks have been counted, each exactly. Returns how many of those left the
 * thread's counters open. */
static guint
serve (guint n_picks, gboolean sleeps)
{
  guint n_open = 0;

  while (n_picks > 0)
    {
      g_autoptr (PerfQuery) query = NULL;

      sleep_times (sleeps);
      query = perf_query_begin (counters, "request");
      if (!perf_query_is_active (query))
        continue;
      touch_pages (10);
      sleep_times (sleeps);
      perf_query_end (query);
      assert_faults (get_total (query, "page-faults"), 10);
      g_assert_cmpuint (get_total (query, "context-switches"), >=, sleeps);
      g_assert_cmpuint (get_total (query, "task-clock"), >, 0);
      n_open += count_perf_descriptors () > 0;
      n_picks--;
    }
  return n_open;
}

static void
start_serving (guint every)
{
  counters = new_counters ("task-clock,page-faults,context-switches");
  perf_events_counters_set_sample_every (counters, every);
  serve (2, TRUE);
}

static void
rest_in_child (gpointer unused)
{
  serve (2, TRUE);
  g_assert_cmpuint (serve (2, TRUE), ==, 0);
}

static void
test_resting (void)
{
  start_serving (100);
  g_assert_cmpuint (serve (3, TRUE), ==, 0);
  /* Nothing is left of the process that keeps the kernel warm, but its events. */
  g_assert_cmpint (waitpid (-1, NULL, WNOHANG | __WALL), ==, -1);
  g_assert_cmpuint (count_perf_mappings (), ==, may_count (TRUE) ? 2 + 1 : 1 + 1);
  run_in_child (rest_in_child, NULL);

  g_assert_cmpuint (serve (20, FALSE), ==, 20);
  perf_events_counters_set_sample_every (counters, 5);
  g_assert_cmpuint (serve (20, TRUE), ==, 20);

  perf_events_counters_set_enabled (counters, FALSE);
  g_assert_cmpuint (count_perf_mappings (), ==, 0);
}

static void
test_prepared_thread (void)
{
  start_serving (100);
  g_object_unref (perf_events_counters_prepare_thread (counters));
  g_assert_cmpuint (serve (3, TRUE), ==, 3);
}

static int
refuse_process (int (*func) (void *data), void *data)
{
  errno = EAGAIN;
  return -1;
}

static void
test_no_warmth (void)
{
  perf_kernel.run_aside = refuse_process;
  start_serving (100);
  g_assert_cmpuint (serve (3, TRUE), ==, 3);
}

static void
test_dropped_privileges (void)
{
  counters = new_counters ("task-clock,page-faults,context-switches,cpu-migrations");
  assert_counts_exactly (counters);
  perf_events_counters_set_sample_every (counters, 100);
  become_nobody ();
  g_assert_cmpuint (serve (4, TRUE), ==, 4);
}

static void
test_later_filter (void)
{
  counters = new_counters ("task-clock,page-faults,context-switches");
  assert_counts_exactly (counters);
  perf_events_counters_set_sample_every (counters, 100);
  filter_call (SYS_clone, SECCOMP_RET_KILL_PROCESS);
  g_assert_cmpuint (serve (4, TRUE), ==, 4);
  /* A leak checker needs a thread. */
  _exit (0);
}

static void
test_harmless_filter (void)
{
  struct utsname system;

  uname (&system);
  filter_call (SYS_reboot, SECCOMP_RET_KILL_PROCESS);
  start_serving (100);
  g_assert_cmpuint (serve (3, TRUE), ==, strverscmp (system.release, "5.16") >= 0 ? 0 : 3);
}

static int
close_descriptor (void *fd)
{
  return perf_kernel.close (GPOINTER_TO_INT (fd));
}

/* A copy would keep a socket that another thread closes in that thread's epoll set. */
static void
test_descriptors_are_not_copied (void)
{
  int fd = dup (STDERR_FILENO);

  g_assert_cmpint (perf_kernel.run_aside (close_descriptor, GINT_TO_POINTER (fd)), ==, 0);
  g_assert_cmpint (close (fd), ==, -1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  counters = new_counters ("user-time");
  perf_events_counters_set_sample_every (counters, EVERY);
  add_test ("/sampling/children-of-an-idle-parent", ANYWHERE, test_children_of_an_idle_parent);
  add_test ("/sampling/children-of-a-busy-parent", ANYWHERE, test_children_of_a_busy_parent);
  add_test ("/sampling/short-threads", ANYWHERE, test_short_threads);
  add_test ("/sampling/changed-settings", ANYWHERE, test_changed_settings);
  add_test ("/sampling/periodic-workloads", ANYWHERE, test_periodic_workloads);
  add_test ("/sampling/only-a-thread-that-sleeps-closes-its-counters",
            NEEDS_PERF | ALSO_UNPRIVILEGED, test_resting);
  add_test ("/sampling/a-prepared-thread-keeps-them", NEEDS_PERF, test_prepared_thread);
  add_test ("/sampling/they-stay-unless-the-kernel-is-kept-warm", NEEDS_PERF, test_no_warmth);
  add_test ("/sampling/they-stay-after-a-change-of-user", NEEDS_ROOT, test_dropped_privileges);
  add_test ("/sampling/they-stay-under-a-later-filter", NEEDS_PERF, test_later_filter);
  add_test ("/sampling/they-close-under-a-harmless-filter", NEEDS_PERF, test_harmless_filter);
  add_test ("/sampling/the-spare-process-copies-no-descriptor", ANYWHERE,
            test_descriptors_are_not_copied);
  return g_test_run ();
}
