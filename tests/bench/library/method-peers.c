/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "method.h"

#include <linux/perf_event.h>
#include <papi.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define N_EVENTS 8

static const struct
{
  const char *papi_name;
  guint64 config;
} events[N_EVENTS] = {
  { "perf::TASK-CLOCK", PERF_COUNT_SW_TASK_CLOCK },
  { "perf::CPU-CLOCK", PERF_COUNT_SW_CPU_CLOCK },
  { "perf::PAGE-FAULTS", PERF_COUNT_SW_PAGE_FAULTS },
  { "perf::MINOR-FAULTS", PERF_COUNT_SW_PAGE_FAULTS_MIN },
  { "perf::MAJOR-FAULTS", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
  { "perf::CONTEXT-SWITCHES", PERF_COUNT_SW_CONTEXT_SWITCHES },
  { "perf::CPU-MIGRATIONS", PERF_COUNT_SW_CPU_MIGRATIONS },
  { "perf::CGROUP-SWITCHES", PERF_COUNT_SW_CGROUP_SWITCHES },
};

static int papi_set = PAPI_NULL;
static long long papi_values[N_EVENTS];
static int fds[N_EVENTS];

static inline void
check_papi (int outcome)
{
  if (outcome != PAPI_OK)
    g_error ("PAPI: %s", PAPI_strerror (outcome));
}

static gboolean
try_papi_set (void)
{
  gboolean worked = PAPI_create_eventset (&papi_set) == PAPI_OK;

  for (guint i = 0; worked && i < N_EVENTS; i++)
    worked = PAPI_add_named_event (papi_set, events[i].papi_name) == PAPI_OK;
  return worked;
}

static void
open_papi (void)
{
  g_assert_true (try_papi_set ());
}

static void
close_papi (void)
{
  check_papi (PAPI_cleanup_eventset (papi_set));
  check_papi (PAPI_destroy_eventset (&papi_set));
}

gboolean
peers_init (void)
{
  g_autoptr (GString) names = g_string_new (NULL);

  /* For the high-level regions. */
  for (guint i = 0; i < N_EVENTS; i++)
    g_string_append_printf (names, "%s%s", i > 0 ? "," : "", events[i].papi_name);
  g_setenv ("PAPI_EVENTS", names->str, TRUE);

  if (PAPI_library_init (PAPI_VER_CURRENT) != PAPI_VER_CURRENT || !try_papi_set ())
    return FALSE;
  close_papi ();
  return TRUE;
}

static void
start_papi (void)
{
  open_papi ();
  check_papi (PAPI_start (papi_set));
}

static void
stop_papi (void)
{
  check_papi (PAPI_stop (papi_set, papi_values));
  close_papi ();
}

static void
run_papi_read (const Work *work, guint n)
{
  RUN_QUERIES (work, n, check_papi (PAPI_read (papi_set, papi_values)),
               check_papi (PAPI_read (papi_set, papi_values)))
}

static void
run_papi_start_stop (const Work *work, guint n)
{
  RUN_QUERIES (work, n, check_papi (PAPI_start (papi_set)),
               check_papi (PAPI_stop (papi_set, papi_values)))
}

static void
run_papi_regions (const Work *work, guint n)
{
  RUN_QUERIES (work, n, check_papi (PAPI_hl_region_begin ("query")),
               check_papi (PAPI_hl_region_end ("query")))
}

static void
stop_papi_regions (void)
{
  check_papi (PAPI_hl_stop ());
}

const Method papi_read = { start_papi, run_papi_read, stop_papi };
const Method papi_start_stop = { open_papi, run_papi_start_stop, close_papi };
const Method papi_regions = { NULL, run_papi_regions, stop_papi_regions };

static int
open_event (struct perf_event_attr *attr, int leader)
{
  int fd;

  attr->size = sizeof *attr;
  attr->type = PERF_TYPE_SOFTWARE;
  attr->exclude_kernel = geteuid () != 0;
  fd = (int) syscall (SYS_perf_event_open, attr, 0, -1, leader, 0);
  g_assert_no_errno (fd);
  return fd;
}

static void
open_events (guint first, guint n)
{
  for (guint i = 0; i < n; i++)
    {
      struct perf_event_attr attr = {
        .config = events[first + i].config,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = i == 0,
      };

      fds[i] = open_event (&attr, i == 0 ? -1 : fds[0]);
    }
  g_assert_no_errno (ioctl (fds[0], PERF_EVENT_IOC_ENABLE, 0));
}

static void
open_group (void)
{
  open_events (0, N_EVENTS);
}

static void
read_group (void)
{
  guint64 reading[3 + N_EVENTS];

  g_assert_cmpint (read (fds[0], reading, sizeof reading), ==, sizeof reading);
}

static void
close_group (void)
{
  for (guint i = N_EVENTS; i-- > 0;)
    close (fds[i]);
}

static void
run_raw_read (const Work *work, guint n)
{
  RUN_QUERIES (work, n, read_group (), read_group ())
}

static void
run_open_close (const Work *work, guint n)
{
  RUN_QUERIES (work, n, open_group (), (read_group (), close_group ()))
}

const Method raw_read = { open_group, run_raw_read, close_group };
const Method raw_open_close = { NULL, run_open_close, NULL };

static void
run_getrusage (const Work *work, guint n)
{
  struct rusage usage;

  RUN_QUERIES (work, n, getrusage (RUSAGE_THREAD, &usage), getrusage (RUSAGE_THREAD, &usage))
}

static void
run_stand_ins (const Work *work, guint n)
{
  struct rusage usage;
  struct timespec cpu;

  RUN_QUERIES (work, n,
               (getrusage (RUSAGE_THREAD, &usage), clock_gettime (CLOCK_THREAD_CPUTIME_ID, &cpu)),
               getrusage (RUSAGE_THREAD, &usage))
}

const Method raw_getrusage = { NULL, run_getrusage, NULL };
const Method raw_stand_ins = { NULL, run_stand_ins, NULL };

static void *ring;

static void
open_ring (void)
{
  fds[0] = open_event (
      &(struct perf_event_attr){ .config = PERF_COUNT_SW_PAGE_FAULTS, .sample_period = 1 }, -1);
  ring = mmap (NULL, (gsize) 2 * getpagesize (), PROT_READ, MAP_SHARED, fds[0], 0);
  g_assert_true (ring != MAP_FAILED);
}

static void
close_ring (void)
{
  munmap (ring, (gsize) 2 * getpagesize ());
  close (fds[0]);
}

const Method raw_sampled_faults = { open_ring, run_nothing, close_ring };

/* The clocks need no events, and only root can count switches. */
static guint
count_least_events (void)
{
  return geteuid () == 0 ? 6 : 3;
}

static void
open_least (void)
{
  open_events (2, count_least_events ());
}

static void
close_least (void)
{
  for (guint i = count_least_events (); i-- > 0;)
    close (fds[i]);
}

static void
read_least (gboolean is_root)
{
  guint64 reading[3 + N_EVENTS];
  struct rusage usage;

  g_assert_cmpint (read (fds[0], reading, sizeof reading), >, 0);
  if (!is_root)
    getrusage (RUSAGE_THREAD, &usage);
}

static void
run_least (const Work *work, guint n)
{
  gboolean is_root = geteuid () == 0;

  RUN_QUERIES (work, n, read_least (is_root), if (work->inside != NULL) read_least (is_root))
}

const Method raw_read_after_sleep = { open_least, run_least, close_least };

static gpointer
open_and_wait (gpointer opened)
{
  open_group ();
  g_async_queue_push (opened, opened);
  pause ();
  return NULL;
}

void
keep_kernel_warm (void)
{
  g_autoptr (GAsyncQueue) opened = g_async_queue_new ();

  g_thread_unref (g_thread_new ("warm", open_and_wait, g_async_queue_ref (opened)));
  g_async_queue_pop (opened);
}
