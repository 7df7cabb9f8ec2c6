/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each kind of event gives a value that is known beforehand. */

#include "counting/perf-kernel-private.h"
#include "counting/perf-tally-private.h"
#include "process.h"
#include "support.h"
#include <alloca.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MS G_GUINT64_CONSTANT (1000000)

static const char *const lists[] = { "default", EIGHT_EVENTS, "software", "all" };

static void
test_faults (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      g_autoptr (PerfEventsCounters) counters = new_counters (lists[i]);

      /* The first query is as exact as the later ones. */
      for (guint n = 100; n <= 102; n++)
        {
          g_autoptr (PerfQuery) query = run_touching (counters, n);

          assert_faults (get_total (query, "page-faults"), n);
          if (i > 0)
            {
              assert_faults (get_total (query, "minor-faults"), n);
              g_assert_cmpuint (get_total (query, "major-faults"), ==, 0);
            }
        }
    }
}

static void
test_more_faults_than_the_ring_holds (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) query = run_touching (counters, 20000);

  assert_faults (get_total (query, "page-faults"), 20000);
}

static guint64
count_own_switches (void)
{
  struct rusage usage;

  getrusage (RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void
test_switches (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      g_autoptr (PerfEventsCounters) counters = new_counters (lists[i]);
      guint64 before = count_own_switches ();
      g_autoptr (PerfQuery) query = perf_query_begin (counters, "sleep");

      sleep_times (20);
      perf_query_end (query);
      g_assert_cmpuint (get_total (query, "context-switches"), >=, 20);
      g_assert_cmpuint (get_total (query, "context-switches"), <=, count_own_switches () - before);
    }
}

static void
test_outside_work (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "two parts");

  touch_pages (3);
  perf_query_leave (query);
  touch_pages (500);
  sleep_times (200);
  perf_query_enter (query);
  touch_pages (4);
  perf_query_leave (query);
  touch_pages (500);
  perf_query_end (query);
  touch_pages (500);
  assert_faults (get_total (query, "page-faults"), 7);
  g_assert_cmpuint (get_total (query, "context-switches"), <, 100);
}

static void
test_clocks (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("task-clock,cpu-clock");
  guint64 before = g_get_real_time () * 1000;
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "spin and sleep");
  PerfResult *result;
  double share;

  spin (20 * MS);
  g_usleep (30000);
  perf_query_end (query);
  result = perf_query_get_result (query);

  /* The two kernel clocks differ a little in what they make of a switch. */
  g_assert_cmpuint (get_total (query, "task-clock"), >=, 19 * MS);
  g_assert_cmpuint (get_total (query, "task-clock"), <=,
                    perf_result_get_wall_ns (result) - 25 * MS);
  g_assert_cmpuint (get_total (query, "cpu-clock"), ==, get_total (query, "task-clock"));
  g_assert_cmpuint (perf_result_get_start_ns (result) + MS, >=, before);
  g_assert_cmpuint (perf_result_get_start_ns (result) + perf_result_get_wall_ns (result), <=,
                    g_get_real_time () * 1000 + MS);
  g_assert_true (perf_result_get_metric (result, "cpu-utilization", &share));
  g_assert_cmpfloat_with_epsilon (share,
                                  100.0 * (double) get_total (query, "task-clock") /
                                      (double) perf_result_get_wall_ns (result),
                                  1e-9);
  g_assert_false (perf_result_get_metric (result, "ipc", NULL));
}

static void
test_migrations (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters (EIGHT_EVENTS);
  g_autoptr (PerfQuery) query = NULL;
  cpu_set_t allowed, one;
  guint n_moves = 0;

  sched_getaffinity (0, sizeof allowed, &allowed);
  for (guint step = 0; step < 10 * CPU_SETSIZE; step++)
    if (CPU_ISSET (step % CPU_SETSIZE, &allowed))
      {
        CPU_ZERO (&one);
        CPU_SET (step % CPU_SETSIZE, &one);
        n_moves += query != NULL && sched_getcpu () != (int) (step % CPU_SETSIZE);
        g_assert_no_errno (sched_setaffinity (0, sizeof one, &one));
        if (query == NULL)
          query = perf_query_begin (counters, "move");
      }
  perf_query_end (query);
  g_assert_cmpuint (get_total (query, "cpu-migrations"), ==, n_moves);
}

/* The kernel takes these faults, on the thread's behalf. */
static void
test_faults_in_kernel_mode (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults,page-faults:u");
  int zeros = open ("/dev/zero", O_RDONLY | O_CLOEXEC);
  gssize size = (gssize) 100 * getpagesize ();
  char *pages = map_pages (100, 0);
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "read");

  g_assert_cmpint (syscall (SYS_read, zeros, pages, size), ==, size);
  perf_query_end (query);
  if (get_flags (query, "page-faults") == PERF_EVENT_FLAGS_USER_ONLY)
    assert_faults (get_total (query, "page-faults"), 0);
  else
    assert_faults (get_total (query, "page-faults"), 100);
  g_assert_cmpint (get_flags (query, "page-faults") == 0, ==, may_count (TRUE));
  if (may_count (FALSE))
    assert_faults (get_total (query, "page-faults:u"), 0);
}

static void
test_populated_mapping (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "populate");

  map_pages (100, MAP_POPULATE);
  perf_query_end (query);
  assert_faults (get_total (query, "page-faults"), 0);
}

G_GNUC_NO_INLINE static void
run_empty_query (PerfEventsCounters *counters)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "empty");

  perf_query_end (query);
  assert_faults (get_total (query, "page-faults"), 0);
}

G_GNUC_NO_INLINE static void
run_deeper (PerfEventsCounters *counters, gsize depth)
{
  volatile char *bottom = alloca (depth);

  *bottom = 0;
  run_empty_query (counters);
}

static void
test_every_stack_offset (void)
{
  gsize depth = 128 * 1024;

  sanitizer_may_fault = SANITIZED;
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      g_autoptr (PerfEventsCounters) counters = new_counters (lists[i]);

      /* Each lands on fresh pages, 16 bytes further into them. */
      run_empty_query (counters);
      for (guint offset = 0; offset < 256; offset++)
        run_deeper (counters, depth += 4096 + 16);
    }
}

static void
test_rusage (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("rusage");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "spin and sleep");
  guint64 cpu;

  spin (20 * MS);
  sleep_times (20);
  perf_query_end (query);
  cpu = get_total (query, "user-time") + get_total (query, "system-time");
  g_assert_cmpuint (cpu, >=, 20 * MS - 2000);
  g_assert_cmpuint (cpu, <=, perf_result_get_wall_ns (perf_query_get_result (query)) + MS);
  g_assert_cmpuint (get_total (query, "voluntary-switches"), >=, 20);
  g_assert_cmpuint (get_total (query, "block-writes"), ==, 0);
  g_assert_cmpint (get_flags (query, "user-time"), ==, 0);
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);
}

static void
test_own_reads_are_not_charged (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("all");
  int zeros = open ("/dev/zero", O_RDWR | O_CLOEXEC);
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "parent");
  g_autoptr (PerfQuery) child = perf_query_begin (counters, "child");
  char buffer[1234];

  g_assert_cmpint (read (zeros, buffer, 1234), ==, 1234);
  sleep_times (2);
  perf_query_end (child);
  g_assert_cmpint (write (zeros, buffer, 567), ==, 567);
  perf_query_end (parent);
  g_assert_cmpuint (get_total (child, "read-chars"), ==, 1234);
  g_assert_cmpuint (get_total (child, "write-chars"), ==, 0);
  g_assert_cmpuint (get_self (parent, "read-chars"), ==, 0);
  g_assert_cmpuint (get_total (parent, "read-chars"), ==, 1234);
  g_assert_cmpuint (get_total (parent, "write-chars"), ==, 567);
}

static void
test_disk (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("io,block-reads,block-writes");
  g_autoptr (PerfQuery) query = NULL;
  int fd = open (g_test_get_dir (G_TEST_BUILT), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  gssize size = (gssize) 64 * getpagesize ();
  char *pages = map_pages (64, MAP_POPULATE);
  struct rusage before, after;

  g_assert_no_errno (fd);
  query = perf_query_begin (counters, "disk");
  getrusage (RUSAGE_THREAD, &before);
  g_assert_cmpint (write (fd, pages, size), ==, size);
  fsync (fd);
  posix_fadvise (fd, 0, 0, POSIX_FADV_DONTNEED);
  g_assert_cmpint (pread (fd, pages, size, 0), ==, size);
  getrusage (RUSAGE_THREAD, &after);
  perf_query_end (query);

  /* How much reaches a device is up to the file system. */
  g_assert_cmpuint (get_total (query, "block-writes"), ==, after.ru_oublock - before.ru_oublock);
  g_assert_cmpuint (get_total (query, "block-reads"), ==, after.ru_inblock - before.ru_inblock);
  g_assert_cmpuint (get_total (query, "write-bytes"), ==, 512 * get_total (query, "block-writes"));
  g_assert_cmpuint (get_total (query, "read-bytes"), ==, 512 * get_total (query, "block-reads"));
  g_assert_cmpuint (get_total (query, "write-chars"), ==, size);
}

static gpointer
compete (gpointer stop)
{
  while (!g_atomic_int_get ((int *) stop))
    spin (MS);
  return NULL;
}

static void
test_run_delay (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("run-delay");
  g_autoptr (PerfQuery) query = NULL;
  GThread *rival;
  cpu_set_t one;
  int stop = FALSE;

  CPU_ZERO (&one);
  CPU_SET (sched_getcpu (), &one);
  g_assert_no_errno (sched_setaffinity (0, sizeof one, &one));
  rival = g_thread_new ("rival", compete, &stop);
  query = perf_query_begin (counters, "share a CPU");
  spin (50 * MS);
  perf_query_end (query);
  g_atomic_int_set (&stop, TRUE);
  g_thread_join (rival);

  /* An equal rival gets about as much as this thread does. */
  g_assert_cmpuint (get_total (query, "run-delay"), >=, 20 * MS);
  g_assert_cmpuint (get_total (query, "run-delay"), <=,
                    perf_result_get_wall_ns (perf_query_get_result (query)) - 45 * MS);
}

static void
test_breakpoints (void)
{
  static volatile guint64 words[5];
  g_autoptr (GString) list = g_string_new (NULL);
  g_autoptr (PerfEventsCounters) counters = NULL;
  g_autoptr (PerfQuery) query = NULL;
  g_auto (GStrv) names = NULL;
  guint n_counted = 0;

  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    g_string_append_printf (list, "mem:%p:w,", &words[i]);
  names = g_strsplit (list->str, ",", -1);
  counters = new_counters (list->str);
  query = perf_query_begin (counters, "stores");
  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    for (guint n = 0; n < 10 + i; n++)
      words[i] = n;
  perf_query_end (query);
  words[0] = 1;

  /* Most processors have four. */
  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    if (get_status (query, names[i]) == PERF_EVENT_STATUS_COUNTED)
      {
        g_assert_cmpuint (get_total (query, names[i]), ==, 10 + i);
        n_counted++;
      }
    else
      assert_missing (query, names[i], PERF_EVENT_STATUS_NOT_COUNTED, "breakpoint");
  g_assert_cmpuint (n_counted, >=, 2);
}

static void
test_tracepoints (void)
{
  g_autoptr (PerfEventsCounters) counters = NULL;

  mount_privately ("tracefs", "/sys/kernel/tracing");
  counters = new_counters ("default,syscalls:sys_enter_getppid,syscalls:sys_enter_read,"
                           "raw_syscalls:sys_enter,sched:sched_switch,read-chars,user-time");
  for (guint n = 0; n < 30; n += 7)
    {
      g_autoptr (PerfQuery) query = perf_query_begin (counters, "calls");

      for (guint i = 0; i < n; i++)
        getppid ();
      syscall (SYS_read, -1, NULL, 0);
      perf_query_end (query);
      g_assert_cmpuint (get_total (query, "syscalls:sys_enter_getppid"), ==, n);
      g_assert_cmpuint (get_total (query, "syscalls:sys_enter_read"), ==, 1);
      g_assert_cmpuint (get_total (query, "raw_syscalls:sys_enter"), ==, n + 1);
    }
}

static void
test_tracepoint_modes (void)
{
  g_autoptr (PerfEventsCounters) counters = NULL;
  g_autoptr (PerfQuery) query = NULL;

  mount_privately ("tracefs", "/sys/kernel/tracing");
  counters = new_counters ("syscalls:sys_enter_read:u,raw_syscalls:sys_enter:k,"
                           "raw_syscalls:sys_enter:u,sched:sched_switch:u");
  query = perf_query_begin (counters, "calls");
  for (guint i = 0; i < 5; i++)
    syscall (SYS_read, -1, NULL, 0);
  perf_query_end (query);
  g_assert_cmpuint (get_total (query, "syscalls:sys_enter_read:u"), ==, 5);
  g_assert_cmpuint (get_total (query, "raw_syscalls:sys_enter:k"), ==, 5);
  assert_missing (query, "raw_syscalls:sys_enter:u", PERF_EVENT_STATUS_UNSUPPORTED, "read 0");
  assert_missing (query, "sched:sched_switch:u", PERF_EVENT_STATUS_UNSUPPORTED, "read 0");
}

static void
test_every_event (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("");

  for (guint round = 0; round < 3; round++)
    {
      g_autoptr (PerfQuery) query = run_touching (counters, 100);
      PerfResult *result = perf_query_get_result (query);

      g_assert_cmpuint (perf_result_get_n_events (result), >, 22);
      for (guint i = 0; i < perf_result_get_n_events (result); i++)
        {
          const char *name = perf_event_info_get_name (perf_result_get_event (result, i));
          g_autofree char *in_list = g_strconcat (" ", name, ",", NULL);
          g_autofree char *at_end = g_strconcat (" ", name, ".", NULL);
          PerfEventStatus status = get_status (query, name);

          g_assert_cmpint (perf_result_get_value (result, name, NULL), ==,
                           status <= PERF_EVENT_STATUS_PARTIAL);
          g_assert_true (status == PERF_EVENT_STATUS_COUNTED || get_reason (query, name) != NULL);
          if (status == PERF_EVENT_STATUS_UNSUPPORTED)
            g_assert_cmpuint (count_messages (in_list) + count_messages (at_end), ==, 1);
        }
      assert_faults (get_total (query, "Page-Faults"), 100);
      perf_events_counters_set_enabled (counters, FALSE);
      perf_events_counters_set_enabled (counters, TRUE);
    }
}

static void
test_scaling (void)
{
  const guint64 seconds = 1000 * MS;
  PerfTally tally = { 0 };

  perf_tally_reset (&tally, 5);
  perf_tally_add_timed (&tally, 0, 5 * seconds, 15 * seconds, 5 * seconds);
  perf_tally_add_timed (&tally, 1, G_MAXUINT64 - 1, 5 * seconds, 5 * seconds);
  perf_tally_add_timed (&tally, 2, 0, seconds, 0);
  /* Each interval has its own rate: 100 × 2 + 300. */
  perf_tally_add_timed (&tally, 3, 100, 10, 5);
  perf_tally_add_timed (&tally, 3, 300, 10, 10);
  /* A sliver has none: the whole query's rate, 100 in 101, fills it in. */
  perf_tally_add_timed (&tally, 4, 0, 100, 1);
  perf_tally_add_timed (&tally, 4, 100, 100, 100);
  perf_tally_settle (&tally);

  g_assert_cmpuint (tally.values[0], ==, 15 * seconds);
  g_assert_cmpint (perf_tally_get_status (&tally, 0), ==, PERF_EVENT_STATUS_SCALED);
  g_assert_cmpuint (tally.values[1], ==, G_MAXUINT64 - 1);
  g_assert_cmpint (perf_tally_get_status (&tally, 1), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpint (perf_tally_get_status (&tally, 2), ==, PERF_EVENT_STATUS_NOT_COUNTED);
  g_assert_cmpuint (tally.values[3], ==, 500);
  g_assert_cmpuint (tally.values[4], ==, 198);
  perf_tally_clear (&tally);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/counts/100-pages-are-100-faults", ALSO_UNPRIVILEGED, test_faults);
  add_test ("/counts/more-faults-than-the-ring-holds", ANYWHERE,
            test_more_faults_than_the_ring_holds);
  add_test ("/counts/20-sleeps-are-20-switches", ALSO_UNPRIVILEGED, test_switches);
  add_test ("/counts/outside-work-is-left-out", ALSO_UNPRIVILEGED, test_outside_work);
  add_test ("/counts/clocks-leave-out-sleep", ALSO_UNPRIVILEGED, test_clocks);
  add_test ("/counts/each-move-is-a-migration", NEEDS_KERNEL_MODE, test_migrations);
  add_test ("/counts/faults-in-kernel-mode", ALSO_UNPRIVILEGED, test_faults_in_kernel_mode);
  add_test ("/counts/populating-is-no-fault", NEEDS_PERF, test_populated_mapping);
  add_test ("/counts/no-fault-at-any-stack-offset", ALSO_UNPRIVILEGED, test_every_stack_offset);
  add_test ("/counts/rusage", ALSO_UNPRIVILEGED, test_rusage);
  add_test ("/counts/own-reads-are-not-charged", ALSO_UNPRIVILEGED, test_own_reads_are_not_charged);
  add_test ("/counts/disk", ANYWHERE, test_disk);
  add_test ("/counts/run-delay", ANYWHERE, test_run_delay);
  add_test ("/counts/breakpoints", NEEDS_PERF, test_breakpoints);
  add_test ("/counts/tracepoints", NEEDS_ROOT, test_tracepoints);
  add_test ("/counts/tracepoints-with-a-mode", NEEDS_ROOT, test_tracepoint_modes);
  add_test ("/counts/every-event-has-a-number-or-a-reason", ALSO_UNPRIVILEGED, test_every_event);
  g_test_add_func ("/counts/scaling-in-128-bits", test_scaling);
  return g_test_run ();
}
