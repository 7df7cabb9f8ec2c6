/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "boxes.h"

#include "counting/perf-group-private.h"
#include <errno.h>

#define FIRST_TYPE 13
#define MAX_FD 1024

Boxes boxes;

static PerfKernel real_kernel;
static enum { CLOSED, DISABLED, ENABLED } states[MAX_FD];
static guint64 count_so_far, enabled_so_far, running_so_far;

static gboolean
is_box (int fd)
{
  return fd >= 0 && fd < MAX_FD && states[fd] != CLOSED;
}

static int
box_open (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  int fd;

  if (attr->type < FIRST_TYPE)
    return real_kernel.event_open (attr, pid, cpu, group_fd);

  /* What such PMUs insist on. */
  g_assert_cmpint (pid, ==, -1);
  g_assert_true (cpu == 0 || cpu == 28);
  g_assert_false (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv);
  g_assert_cmpuint (attr->sample_period | attr->config1, ==, 0);

  if (boxes.n_attempts++ >= boxes.fail_from && boxes.error != 0)
    {
      errno = boxes.error;
      return -1;
    }
  fd = real_kernel.open ("/dev/null");
  g_assert_true (fd >= 0 && fd < MAX_FD);
  states[fd] = attr->disabled ? DISABLED : ENABLED;
  boxes.n_open++;
  return fd;
}

static int
box_close (int fd)
{
  if (is_box (fd))
    {
      states[fd] = CLOSED;
      boxes.n_open--;
    }
  return real_kernel.close (fd);
}

static int
box_ioctl (int fd, unsigned long request, uintptr_t argument)
{
  if (!is_box (fd))
    return real_kernel.ioctl (fd, request, argument);
  if (request == PERF_EVENT_IOC_ID)
    *(guint64 *) argument = fd;
  else
    states[fd] = request == PERF_EVENT_IOC_ENABLE ? ENABLED : DISABLED;
  return 0;
}

static ssize_t
box_read (int fd, void *buffer, size_t size)
{
  static atomic_uint_fast64_t ticks;
  guint64 *reading = buffer;
  guint64 tick;

  if (!is_box (fd))
    return real_kernel.read (fd, buffer, size);
  g_assert_cmpint (states[fd], ==, ENABLED);
  tick = boxes.frozen ? ticks : ++ticks;
  reading[PERF_READING_N_MEMBERS] = 1;
  reading[PERF_READING_ENABLED] = enabled_so_far + tick;
  reading[PERF_READING_RUNNING] = running_so_far + tick;
  reading[PERF_READING_VALUES] = count_so_far;
  return (PERF_READING_VALUES + 1) * sizeof *reading;
}

void
boxes_install (void)
{
  real_kernel = perf_kernel;
  perf_kernel.event_open = box_open;
  perf_kernel.close = box_close;
  perf_kernel.ioctl = box_ioctl;
  perf_kernel.read = box_read;
}

void
boxes_advance (guint64 count, guint percent)
{
  count_so_far += count;
  enabled_so_far += 1000000;
  running_so_far += (guint64) percent * 10000;
}
