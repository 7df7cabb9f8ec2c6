/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-sysfs-private.h"
#include <linux/perf_event.h>
#include <poll.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

/* The seam: everything that counting asks of the kernel. Tests replace members
 * to make a call fail, or to supply hardware that the machine lacks. The
 * functions fail as their namesakes do, with errno. */
typedef struct
{
  int (*event_open) (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);
  int (*open) (const char *path);
  int (*close) (int fd);
  ssize_t (*read) (int fd, void *buffer, size_t size);
  ssize_t (*pread) (int fd, void *buffer, size_t size, off_t offset);
  int (*ioctl) (int fd, unsigned long request, uintptr_t argument);
  void *(*mmap) (int fd, size_t size); /* shared and read-only */
  int (*munmap) (void *address, size_t size);
  int (*stat) (const char *path, struct stat *status);
  int (*fstat) (int fd, struct stat *status);
  int (*poll) (struct pollfd *fds, nfds_t n_fds, int timeout);
  int (*getrlimit) (int resource, struct rlimit *limit);
  int (*getrusage) (struct rusage *usage);  /* of this thread */
  int (*cpu_clock) (struct timespec *time); /* of this thread */
  int (*count_cpus) (void);
  int (*uname) (struct utsname *system);
  int (*get_seccomp) (void); /* this thread's mode */
  /* In a process that can be spared, while this thread waits. Both give its wait status. */
  int (*run_aside) (int (*func) (void *data), void *data);
  int (*try_event_open) (void);
} PerfKernel;

extern PerfKernel perf_kernel;

/* The whole of a file in /sys or /proc, or NULL. */
char *perf_kernel_read_text (const char *path);

static inline guint64
perf_timespec_to_ns (const struct timespec *time)
{
  return (guint64) time->tv_sec * 1000000000 + (guint64) time->tv_nsec;
}

/* The monotonic clock, in nanoseconds. */
static inline guint64
perf_now (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return perf_timespec_to_ns (&now);
}
