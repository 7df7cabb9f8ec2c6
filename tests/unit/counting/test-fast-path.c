/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The path that makes no system call agrees with counters that are really read. */

#include "counting/perf-clock-private.h"
#include "process.h"
#include "support.h"
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define N_INTERVALS (SANITIZED ? 10000 : 100000)

/* A read is trusted if it took under 20 µs, and is taken to have happened half way. */
#define CLOCK_TOLERANCE_NS 25000

typedef struct
{
  guint64 faults;
  guint64 switches;
  guint64 clock;
} Reading;

static int fault_counter, clock_counter;

static void
take_reading (Reading *reading)
{
  struct rusage usage;

  getrusage (RUSAGE_THREAD, &usage);
  reading->switches = usage.ru_nvcsw + usage.ru_nivcsw;
  reading->faults = usage.ru_minflt + usage.ru_majflt;
  if (fault_counter >= 0)
    {
      reading->faults = read_reference (fault_counter);
      reading->clock = read_reference (clock_counter);
    }
}

static void
fault_in_handler (int number)
{
  int saved = errno;

  touch_pages (1);
  errno = saved;
}

static void
set_timer (long period_us)
{
  struct itimerval timer = { { 0, period_us }, { 0, period_us } };

  g_assert_no_errno (setitimer (ITIMER_REAL, &timer, NULL));
}

static void
migrate (const cpu_set_t *allowed)
{
  cpu_set_t others = *allowed;

  CPU_CLR (sched_getcpu (), &others);
  sched_setaffinity (0, sizeof others, &others);
  sched_setaffinity (0, sizeof *allowed, allowed);
}

static void
do_something (GRand *rand, const cpu_set_t *allowed)
{
  int choice = g_rand_int_range (rand, 0, 4000);

  if (choice < 2)
    migrate (allowed);
  else if (choice < 30)
    g_usleep (1);
  else if (choice < 100)
    g_assert_no_errno (raise (SIGALRM));
  else if (choice < 400)
    touch_pages (1 + choice % 3);
  else if (choice < 800)
    for (volatile int i = 0; i < choice; i++)
      continue;
}

static void
check_intervals (const char *list)
{
  g_autoptr (PerfEventsCounters) counters = new_counters (list);
  g_autoptr (GRand) rand = g_rand_new_with_seed (g_str_hash (list));
  struct sigaction action = { .sa_handler = fault_in_handler, .sa_flags = SA_RESTART };
  gboolean has_kernel_mode = may_count (TRUE);
  cpu_set_t allowed;

  fault_counter = open_reference (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, has_kernel_mode);
  clock_counter = open_reference (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, has_kernel_mode);
  sched_getaffinity (0, sizeof allowed, &allowed);
  prctl (PR_SET_TIMERSLACK, 1);
  sigaction (SIGALRM, &action, NULL);
  set_timer (250);

  for (guint i = 0; i < N_INTERVALS; i++)
    {
      Reading before = { 0 }, first = { 0 }, last = { 0 }, after = { 0 };
      g_autoptr (PerfQuery) query = NULL;
      guint64 clock;

      do_something (rand, &allowed);
      take_reading (&before);
      query = perf_query_begin (counters, "interval");
      take_reading (&first);
      do_something (rand, &allowed);
      take_reading (&last);
      perf_query_end (query);
      take_reading (&after);

      g_assert_cmpuint (get_total (query, "page-faults"), >=, last.faults - first.faults);
      g_assert_cmpuint (get_total (query, "page-faults"), <=, after.faults - before.faults);
      g_assert_cmpuint (get_total (query, "context-switches"), >=, last.switches - first.switches);
      g_assert_cmpuint (get_total (query, "context-switches"), <=,
                        after.switches - before.switches);

      clock = get_total (query, "task-clock");
      g_assert_cmpuint (clock, <=, perf_result_get_wall_ns (perf_query_get_result (query)));
      if (clock_counter < 0)
        continue;
      g_assert_cmpuint (clock + CLOCK_TOLERANCE_NS, >=, last.clock - first.clock);
      g_assert_cmpuint (clock, <=, after.clock - before.clock + CLOCK_TOLERANCE_NS);
    }
  set_timer (0);
}

static void
test_default_list (void)
{
  check_intervals ("default");
}

static void
test_eight_events (void)
{
  check_intervals (EIGHT_EVENTS);
}

static void
test_no_system_calls (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters (EIGHT_EVENTS);
  g_autofree char *id = NULL;
  guint n_without_calls = 0;
  int calls;

  mount_privately ("tracefs", "/sys/kernel/tracing");
  g_assert_true (g_file_get_contents ("/sys/kernel/tracing/events/raw_syscalls/sys_enter/id", &id,
                                      NULL, NULL));
  calls = open_reference (PERF_TYPE_TRACEPOINT, g_ascii_strtoull (id, NULL, 10), TRUE);
  g_assert_no_errno (calls);

  for (guint i = 0; i < 10000; i++)
    {
      guint64 before = read_reference (calls);

      perf_query_unref (perf_query_begin (counters, "empty"));
      n_without_calls += read_reference (calls) - before == 1;
    }
  /* The rest renewed a reading after a millisecond or a switch. */
  g_assert_cmpuint (n_without_calls, >=, 9500);
}

static void
test_extended_clock (void)
{
  PerfClock clock;

  perf_clock_init ();
  for (guint round = 0; round < 200; round++)
    {
      guint64 before = perf_clock_renew (&clock);

      for (guint64 until = before + 1000000; before < until; before = perf_now ())
        {
          guint64 time = perf_clock_read (&clock);
          guint64 after = perf_now ();

          if (after > until)
            break;
          g_assert_cmpuint (time + 2000, >=, before);
          g_assert_cmpuint (time, <=, after + 2000);
        }
    }

  /* However old the reading, the clock shows that it is due. */
  clock = (PerfClock){ perf_now () - 2000000, perf_ticks () + 1000000000, G_MAXUINT32 / 5 };
  g_assert_cmpuint (perf_clock_read (&clock), >=, clock.time + (perf_ticks () != 0 ? 1000000 : 0));
}

static guint n_reads;

static ssize_t
read_and_sleep (int fd, void *buffer, size_t size)
{
  ssize_t got = syscall (SYS_read, fd, buffer, size);

  n_reads++;
  sleep_times (1);
  return got;
}

/* As under strace, where the thread is switched out in each call. */
static void
test_reads_never_settle (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters (EIGHT_EVENTS);

  perf_kernel.read = read_and_sleep;
  assert_counts_exactly (counters);
  n_reads = 0;
  for (guint i = 0; i < 10; i++)
    assert_counts_exactly (counters);
  g_assert_cmpuint (n_reads, <=, 70);
}

static gboolean interrupts_early;

static void
keep_cpu_for (guint64 ns)
{
  for (guint64 until = perf_now () + ns; perf_now () < until;)
    continue;
}

static ssize_t
read_with_interrupt (int fd, void *buffer, size_t size)
{
  ssize_t got;

  keep_cpu_for (interrupts_early ? 14000 : 0);
  got = syscall (SYS_read, fd, buffer, size);
  keep_cpu_for (interrupts_early ? 0 : 14000);
  return got;
}

/* An interrupt before the first reading or after the last looks like time outside the query. */
static void
test_interrupted_reads (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  int reference = open_reference (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, FALSE);

  for (guint i = 0; i < 1000; i++)
    {
      g_autoptr (PerfQuery) query = NULL;
      guint64 inside;

      if (i == 10)
        perf_kernel.read = read_with_interrupt;
      sleep_times (1);
      interrupts_early = TRUE;
      query = perf_query_begin (counters, "nap");
      inside = read_reference (reference);
      sleep_times (1);
      inside = read_reference (reference) - inside;
      interrupts_early = FALSE;
      perf_query_end (query);
      g_assert_cmpuint (get_total (query, "task-clock") + 3000, >=, inside);
    }
}

static guint64 waited_ns;
static gboolean waits_before_file, waits_after_file;

static void
wait_once (gboolean *is_due)
{
  guint64 start = perf_now ();

  if (!*is_due)
    return;
  *is_due = FALSE;
  g_usleep (2000);
  waited_ns += perf_now () - start;
}

/* The scheduler cannot be told when to preempt, so sleeps stand for that. */
static ssize_t
read_schedstat_late (int fd, void *buffer, size_t size, off_t offset)
{
  int length;

  wait_once (&waits_before_file);
  length = g_snprintf (buffer, size, "1 %" G_GUINT64_FORMAT " 1\n", waited_ns);
  wait_once (&waits_after_file);
  return length;
}

static void
test_waits_at_the_edges (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("task-clock,run-delay");
  guint n_exact = 0;

  perf_query_unref (perf_query_begin (counters, "opening"));
  perf_kernel.pread = read_schedstat_late;
  for (guint i = 0; i < 16; i++)
    {
      g_autoptr (PerfQuery) query = NULL;

      waits_before_file = i & 1;
      waits_after_file = i & 2;
      query = perf_query_begin (counters, "waiting");
      waited_ns += 5000000;
      waits_before_file = i & 4;
      waits_after_file = i & 8;
      perf_query_end (query);
      g_assert_cmpuint (get_total (query, "run-delay"), <=, 5000000);
      n_exact += get_total (query, "run-delay") > 4800000;
    }
  /* A real preemption is missing from that file. */
  g_assert_cmpuint (n_exact, >=, 12);
}

static ssize_t
read_schedstat_slowly (int fd, void *buffer, size_t size, off_t offset)
{
  keep_cpu_for (100000);
  return g_snprintf (buffer, size, "1 %" G_GUINT64_FORMAT " 1\n", waited_ns);
}

static void
test_slow_edges (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("task-clock,run-delay");
  guint n_exact = 0;

  perf_query_unref (perf_query_begin (counters, "opening"));
  perf_kernel.pread = read_schedstat_slowly;
  for (guint i = 0; i < 20; i++)
    {
      g_autoptr (PerfQuery) query = perf_query_begin (counters, "waiting");

      waited_ns += 30000;
      perf_query_end (query);
      n_exact += get_total (query, "run-delay") == 30000;
    }
  g_assert_cmpuint (n_exact, >=, 10);
}

static guint64 stolen_ns;

static int
read_robbed_clock (struct timespec *time)
{
  guint64 ns;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, time);
  ns = perf_timespec_to_ns (time) - stolen_ns;
  *time = (struct timespec){ (time_t) (ns / 1000000000), (long) (ns % 1000000000) };
  return 0;
}

static int
refuse_event (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  errno = EACCES;
  return -1;
}

static void
test_stolen_time (void)
{
  g_autoptr (PerfEventsCounters) counters = NULL;

  perf_kernel.event_open = refuse_event;
  perf_kernel.cpu_clock = read_robbed_clock;
  counters = new_counters ("task-clock");
  for (guint i = 0; i < 100; i++)
    {
      g_autoptr (PerfQuery) query = NULL;

      /* A hypervisor has the CPU between two queries. */
      spin (300000);
      stolen_ns += 300000;
      query = perf_query_begin (counters, "nap");
      spin (100000);
      sleep_times (1);
      perf_query_end (query);
      g_assert_cmpuint (get_total (query, "task-clock") + CLOCK_TOLERANCE_NS, >=, 100000);
    }
}

static void
test_slow_edges_without_perf (void)
{
  perf_kernel.event_open = refuse_event;
  test_slow_edges ();
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/fast-path/default-list-lies-between-readings", ALSO_UNPRIVILEGED, test_default_list);
  add_test ("/fast-path/eight-events-lie-between-readings", ALSO_UNPRIVILEGED, test_eight_events);
  add_test ("/fast-path/makes-no-system-call", NEEDS_ROOT, test_no_system_calls);
  add_test ("/fast-path/extended-clock-is-within-2-us", ANYWHERE, test_extended_clock);
  add_test ("/fast-path/retries-are-bounded", NEEDS_PERF, test_reads_never_settle);
  add_test ("/fast-path/interrupted-reads-take-no-time-away", NEEDS_PERF, test_interrupted_reads);
  add_test ("/fast-path/a-wait-beside-a-query-is-not-its-delay", ANYWHERE, test_waits_at_the_edges);
  add_test ("/fast-path/a-slow-read-is-no-wait", ANYWHERE, test_slow_edges);
  add_test ("/fast-path/a-slow-read-is-no-wait-without-perf", ANYWHERE,
            test_slow_edges_without_perf);
  add_test ("/fast-path/stolen-time-is-not-taken-from-a-query", ANYWHERE, test_stolen_time);
  return g_test_run ();
}
