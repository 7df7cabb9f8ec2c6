/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-kernel-private.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These go through syscall() because libc's wrappers are cancellation points,
 * and a thread cancelled inside the library would leave its state half changed. */

static int
real_event_open (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  return (int) syscall (SYS_perf_event_open, attr, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

static int
real_open (const char *path)
{
  return (int) syscall (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static int
real_close (int fd)
{
  return (int) syscall (SYS_close, fd);
}

static ssize_t
real_read (int fd, void *buffer, size_t size)
{
  return syscall (SYS_read, fd, buffer, size);
}

static ssize_t
real_pread (int fd, void *buffer, size_t size, off_t offset)
{
  return syscall (SYS_pread64, fd, buffer, size, offset);
}

static int
real_ioctl (int fd, unsigned long request, uintptr_t argument)
{
  return (int) syscall (SYS_ioctl, fd, request, argument);
}

static void *
real_mmap (int fd, size_t size)
{
  return mmap (NULL, size, PROT_READ, MAP_SHARED, fd, 0);
}

static int
real_getrlimit (int resource, struct rlimit *limit)
{
  return getrlimit (resource, limit);
}

static int
real_getrusage (struct rusage *usage)
{
  return getrusage (RUSAGE_THREAD, usage);
}

static int
real_cpu_clock (struct timespec *time)
{
  return clock_gettime (CLOCK_THREAD_CPUTIME_ID, time);
}

PerfKernel perf_kernel = {
  .event_open = real_event_open,
  .open = real_open,
  .close = real_close,
  .read = real_read,
  .pread = real_pread,
  .ioctl = real_ioctl,
  .mmap = real_mmap,
  .munmap = munmap,
  .stat = stat,
  .poll = poll,
  .getrlimit = real_getrlimit,
  .getrusage = real_getrusage,
  .cpu_clock = real_cpu_clock,
};
