/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each call into the kernel fails in turn, with each error that perf_event_open(2) lists. */

#include "counting/perf-kernel-private.h"
#include "process.h"
#include "support.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define N_PAGES 10
#define N_STORES 7
#define N_BYTES 33

static const int errors[] = {
  E2BIG,  EACCES, EBADF,  EBUSY,  EFAULT,     EINTR,     EINVAL, EMFILE,
  ENODEV, ENOENT, ENOSPC, ENOSYS, EOPNOTSUPP, EOVERFLOW, EPERM,  ESRCH
};

static PerfKernel real;
static volatile guint64 watched;
static int zeros;
static gboolean just_opened;

static struct
{
  guint first; /* the number of the call that fails */
  gboolean lasting;
  int error;
  guint n_calls;
} plan;

static gboolean
next_call_fails (void)
{
  guint call = plan.n_calls++;

  if (call != plan.first && !(plan.lasting && call > plan.first))
    return FALSE;
  errno = plan.error;
  return TRUE;
}

static int
failing_event_open (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  int fd = next_call_fails () ? -1 : real.event_open (attr, pid, cpu, group_fd);

  just_opened = fd >= 0;
  return fd;
}

static int
failing_open (const char *path)
{
  return next_call_fails () ? -1 : real.open (path);
}

/* Linux closes the descriptor whatever it then reports. */
static int
failing_close (int fd)
{
  just_opened = FALSE;
  g_assert_no_errno (real.close (fd));
  return next_call_fails () ? -1 : 0;
}

static ssize_t
failing_read (int fd, void *buffer, size_t size)
{
  return next_call_fails () ? -1 : real.read (fd, buffer, size);
}

static ssize_t
failing_pread (int fd, void *buffer, size_t size, off_t offset)
{
  return next_call_fails () ? -1 : real.pread (fd, buffer, size, offset);
}

static int
failing_ioctl (int fd, unsigned long request, uintptr_t argument)
{
  /* A descriptor that cannot be shown to be the library's own is left open, by design. */
  gboolean checks_owner = request == PERF_EVENT_IOC_ID && !just_opened;

  just_opened = FALSE;
  return !checks_owner && next_call_fails () ? -1 : real.ioctl (fd, request, argument);
}

static void *
failing_mmap (int fd, size_t size)
{
  return next_call_fails () ? MAP_FAILED : real.mmap (fd, size);
}

static int
failing_stat (const char *path, struct stat *status)
{
  return next_call_fails () ? -1 : real.stat (path, status);
}

static int
failing_poll (struct pollfd *fds, nfds_t n_fds, int timeout)
{
  return next_call_fails () ? -1 : real.poll (fds, n_fds, timeout);
}

static int
failing_getrlimit (int resource, struct rlimit *limit)
{
  return next_call_fails () ? -1 : real.getrlimit (resource, limit);
}

static int
failing_getrusage (struct rusage *usage)
{
  return next_call_fails () ? -1 : real.getrusage (usage);
}

static int
failing_cpu_clock (struct timespec *time)
{
  return next_call_fails () ? -1 : real.cpu_clock (time);
}

/* Whether there is a number. If there is none, there must be a reason. */
static gboolean
has_number (PerfQuery *query, const char *event)
{
  if (get_status (query, event) == PERF_EVENT_STATUS_COUNTED)
    return TRUE;
  g_assert_false (perf_result_get_value (perf_query_get_result (query), event, NULL));
  g_assert_nonnull (get_reason (query, event));
  return FALSE;
}

static void
run_query (PerfEventsCounters *counters, const char *breakpoint)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "unlucky");
  char buffer[N_BYTES];

  touch_pages (N_PAGES);
  for (guint i = 0; i < N_STORES; i++)
    watched = i;
  g_assert_cmpint (read (zeros, buffer, N_BYTES), ==, N_BYTES);
  sleep_times (1);
  perf_query_end (query);

  if (has_number (query, "page-faults"))
    assert_faults (get_total (query, "page-faults"), N_PAGES);
  if (has_number (query, "minor-faults"))
    assert_faults (get_total (query, "minor-faults"), N_PAGES);
  if (has_number (query, breakpoint))
    g_assert_cmpuint (get_total (query, breakpoint), ==, N_STORES);
  if (has_number (query, "read-chars"))
    g_assert_cmpuint (get_total (query, "read-chars"), ==, N_BYTES);
  if (has_number (query, "context-switches"))
    g_assert_cmpuint (get_total (query, "context-switches"), >=, 1);
  if (has_number (query, "voluntary-switches"))
    g_assert_cmpuint (get_total (query, "voluntary-switches"), >=, 1);
  if (has_number (query, "task-clock"))
    {
      g_assert_cmpuint (get_total (query, "task-clock"), >=, 1000);
      g_assert_cmpuint (get_total (query, "task-clock"), <=,
                        perf_result_get_wall_ns (perf_query_get_result (query)));
    }
}

/* Returns whether the planned call was reached. */
static gboolean
run_plan (void)
{
  g_autofree char *breakpoint = g_strdup_printf ("mem:%p:w", &watched);
  g_autofree char *list =
      g_strconcat (breakpoint, ",task-clock,page-faults,minor-faults,",
                   "context-switches,voluntary-switches,user-time,read-chars", NULL);
  PerfEventsCounters *counters = new_counters (list);
  guint n_before = count_descriptors ();

  plan.n_calls = 0;
  run_query (counters, breakpoint);
  run_query (counters, breakpoint);
  g_object_unref (counters);
  g_assert_cmpuint (count_descriptors (), ==, n_before);
  return plan.n_calls > plan.first;
}

static void
run_plans (guint n_errors)
{
  for (guint i = 0; i < 2 * n_errors; i++)
    {
      plan.error = errors[i / 2];
      plan.lasting = i % 2 == 1;
      for (plan.first = 0; run_plan (); plan.first++)
        continue;
    }
  g_assert_cmpuint (count_perf_mappings (), ==, 0);
}

static void
test_each_call (void)
{
  /* Keeps the kernel from winding perf down, and slowly up again, for each plan. */
  for (guint config = 0; config < PERF_COUNT_SW_DUMMY; config++)
    open_reference (PERF_TYPE_SOFTWARE, config, FALSE);
  zeros = open ("/dev/zero", O_RDONLY | O_CLOEXEC);
  perf_kernel.event_open = failing_event_open;
  perf_kernel.open = failing_open;
  perf_kernel.close = failing_close;
  perf_kernel.read = failing_read;
  perf_kernel.pread = failing_pread;
  perf_kernel.ioctl = failing_ioctl;
  perf_kernel.mmap = failing_mmap;
  perf_kernel.stat = failing_stat;
  perf_kernel.poll = failing_poll;
  perf_kernel.getrlimit = failing_getrlimit;
  perf_kernel.getrusage = failing_getrusage;
  perf_kernel.cpu_clock = failing_cpu_clock;
  run_plans (SANITIZED ? 2 : G_N_ELEMENTS (errors));
  g_assert_cmpuint (plan.first, >=, 10);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  real = perf_kernel;
  add_test ("/faults/each-call-with-each-error", ALSO_UNPRIVILEGED, test_each_call);
  return g_test_run ();
}
