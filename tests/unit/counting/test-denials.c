/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A refusal names its cause once, and stand-ins take over. */

#include "counting/perf-kernel-private.h"
#include "process.h"
#include "support.h"
#include "worker.h"
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void
assert_stand_ins (gpointer counters)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "denied");

  touch_pages (100);
  sleep_times (20);
  spin (2000000);
  perf_query_end (query);
  assert_faults (get_total (query, "page-faults"), 100);
  g_assert_cmpuint (get_total (query, "context-switches"), >=, 20);
  g_assert_cmpuint (get_total (query, "task-clock"), >=, 1900000);
  g_assert_cmpint (get_flags (query, "page-faults"), ==, PERF_EVENT_FLAGS_STAND_IN);
  g_assert_cmpint (get_flags (query, "task-clock"), ==, PERF_EVENT_FLAGS_STAND_IN);
  g_assert_nonnull (strstr (get_reason (query, "page-faults"), "seccomp"));
  assert_missing (query, "cycles", PERF_EVENT_STATUS_DENIED, "SystemCallFilter=perf_event_open");
}

static void
check_filter (guint action)
{
  g_autoptr (PerfEventsCounters) counters = NULL;

  filter_call (SYS_perf_event_open, action);
  counters = new_counters ("default");
  g_ptr_array_unref (start_workers (5, assert_stand_ins, counters));
  set_list (counters, "default,minor-faults");
  assert_stand_ins (counters);
  g_assert_cmpuint (count_messages (""), ==, 1);
  g_assert_cmpuint (count_messages ("seccomp"), ==, 1);
  /* The host has no child to wait for. */
  g_assert_cmpint (waitpid (-1, NULL, WNOHANG | __WALL), ==, -1);
}

static void
test_filter_says_eperm (void)
{
  check_filter (SECCOMP_RET_ERRNO | EPERM);
}

static void
test_filter_says_enosys (void)
{
  check_filter (SECCOMP_RET_ERRNO | ENOSYS);
}

static void
test_filter_kills (void)
{
  check_filter (SECCOMP_RET_KILL_PROCESS);
}

static void
test_filter_traps (void)
{
  check_filter (SECCOMP_RET_TRAP);
}

static void
test_filter_kills_without_proc (void)
{
  mount_privately ("tmpfs", "/proc");
  check_filter (SECCOMP_RET_KILL_PROCESS);
  /* A leak checker needs /proc. */
  _exit (0);
}

static void
test_filter_kills_without_processes (void)
{
  g_autoptr (PerfEventsCounters) counters = NULL;

  /* The limit does not bind root. */
  if (geteuid () == 0)
    become_nobody ();
  set_limit (RLIMIT_NPROC, 0);
  filter_call (SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
  counters = new_counters ("default");
  assert_stand_ins (counters);
  /* A leak checker needs a thread. */
  _exit (0);
}

static void
test_other_filter (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) query = NULL;

  filter_call (SYS_reboot, SECCOMP_RET_KILL_PROCESS);
  query = run_touching (counters, 100);
  assert_faults (get_total (query, "page-faults"), 100);
  g_assert_false (get_flags (query, "page-faults") & PERF_EVENT_FLAGS_STAND_IN);
}

static void
test_rusage_never_makes_the_call (void)
{
  g_autoptr (PerfEventsCounters) counters = NULL;
  g_autoptr (PerfQuery) query = NULL;

  /* Not even the trial, which would need a process. */
  filter_call (SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
  filter_call (SYS_clone, SECCOMP_RET_KILL_PROCESS);
  counters = new_counters ("rusage,io,run-delay");
  query = perf_query_begin (counters, "sleep");
  sleep_times (20);
  perf_query_end (query);
  g_assert_cmpuint (get_total (query, "voluntary-switches"), >=, 20);
  g_assert_cmpuint (count_messages (""), ==, 0);
  _exit (0);
}

static void
test_stand_in_sees_populating (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("task-clock,page-faults");
  g_autoptr (PerfQuery) query = NULL;

  filter_call (SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
  query = perf_query_begin (counters, "populate");
  map_pages (100, MAP_POPULATE);
  perf_query_end (query);
  assert_faults (get_total (query, "page-faults"), 100);
}

/* What is right depends on this machine's kernel.perf_event_paranoid. */
static void
test_without_privileges (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default,cpu-migrations");
  g_autoptr (PerfQuery) query = run_touching (counters, 100);
  int cycles = open_reference (PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, FALSE);

  if (cycles < 0 && errno == ENOENT)
    assert_missing (query, "cycles", PERF_EVENT_STATUS_UNSUPPORTED, "");
  if (may_count (TRUE))
    {
      g_assert_cmpint (get_status (query, "cpu-migrations"), ==, PERF_EVENT_STATUS_COUNTED);
      g_assert_cmpint (get_flags (query, "context-switches"), ==, 0);
      return;
    }
  assert_missing (query, "cpu-migrations", PERF_EVENT_STATUS_DENIED, "perf_event_paranoid");
  assert_missing (query, "cpu-migrations", PERF_EVENT_STATUS_DENIED,
                  may_count (FALSE) ? "CAP_PERFMON" : "CAP_SYS_ADMIN");
  g_assert_cmpint (get_flags (query, "context-switches"), ==, PERF_EVENT_FLAGS_STAND_IN);
  g_ptr_array_unref (start_workers (5, (WorkerFunc) assert_counts_exactly, counters));
  g_assert_cmpuint (count_messages ("perf_event_paranoid"), ==, 1);
}

static void
test_pmu_without_modes (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("msr/tsc/");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "spin");

  spin (2000000);
  perf_query_end (query);
  /* No such clock runs at under 500 MHz. */
  if (may_count (TRUE))
    g_assert_cmpuint (get_total (query, "msr/tsc/"), >=, 1000000);
  else
    assert_missing (query, "msr/tsc/", PERF_EVENT_STATUS_DENIED, "perf_event_paranoid");
}

static void
test_switches_in_user_mode (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("context-switches:u,software/config=3/u");
  g_autoptr (PerfQuery) query = run_touching (counters, 1);

  assert_missing (query, "context-switches:u", PERF_EVENT_STATUS_UNSUPPORTED, "always read 0");
  assert_missing (query, "software/config=3/u", PERF_EVENT_STATUS_UNSUPPORTED, "always read 0");
}

static int
refuse (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  errno = EACCES;
  return -1;
}

static void
test_asking_again (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("alignment-faults");
  g_autoptr (PerfQuery) refused = NULL;
  g_autoptr (PerfQuery) allowed = NULL;
  PerfKernel real = perf_kernel;

  perf_kernel.event_open = refuse;
  refused = run_touching (counters, 1);
  perf_kernel = real;
  set_list (counters, "alignment-faults");
  allowed = run_touching (counters, 1);
  assert_missing (refused, "alignment-faults", PERF_EVENT_STATUS_DENIED, "CAP_");
  g_assert_cmpuint (get_total (allowed, "alignment-faults"), ==, 0);
}

static void
touch_inside (gpointer query)
{
  perf_query_enter (query);
  touch_pages (10);
  perf_query_leave (query);
}

static void
filter_this_thread (gpointer unused)
{
  filter_call (SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
}

static void
test_one_thread_lacks_it (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults,alignment-faults");
  g_autoptr (GPtrArray) workers = start_workers (2, NULL, NULL);
  g_autoptr (PerfQuery) query = perf_query_new (counters, "both", NULL);

  worker_run (workers->pdata[1], filter_this_thread, NULL);
  run_on_all (workers, touch_inside, query);
  perf_query_end (query);
  assert_faults (get_total (query, "page-faults"), 20);
  g_assert_true (get_flags (query, "page-faults") & PERF_EVENT_FLAGS_STAND_IN);
  g_assert_cmpint (get_status (query, "alignment-faults"), ==, PERF_EVENT_STATUS_PARTIAL);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/denials/seccomp-says-eperm", ANYWHERE, test_filter_says_eperm);
  add_test ("/denials/seccomp-says-enosys", ANYWHERE, test_filter_says_enosys);
  add_test ("/denials/seccomp-kills", ALSO_UNPRIVILEGED, test_filter_kills);
  add_test ("/denials/seccomp-kills-without-proc", NEEDS_ROOT, test_filter_kills_without_proc);
  add_test ("/denials/seccomp-kills-without-processes", ANYWHERE,
            test_filter_kills_without_processes);
  add_test ("/denials/seccomp-traps", ANYWHERE, test_filter_traps);
  add_test ("/denials/seccomp-of-other-calls", NEEDS_PERF, test_other_filter);
  add_test ("/denials/rusage-never-makes-the-call", ANYWHERE, test_rusage_never_makes_the_call);
  add_test ("/denials/stand-in-sees-populating", ANYWHERE, test_stand_in_sees_populating);
  add_test ("/denials/paranoid", ALSO_UNPRIVILEGED, test_without_privileges);
  if (g_file_test ("/sys/bus/event_source/devices/msr/events/tsc", G_FILE_TEST_EXISTS))
    add_test ("/denials/pmu-without-modes", ALSO_UNPRIVILEGED, test_pmu_without_modes);
  add_test ("/denials/switches-in-user-mode", ANYWHERE, test_switches_in_user_mode);
  add_test ("/denials/asking-again-tries-again", NEEDS_PERF, test_asking_again);
  add_test ("/denials/one-thread-lacks-it", NEEDS_PERF, test_one_thread_lacks_it);
  return g_test_run ();
}
