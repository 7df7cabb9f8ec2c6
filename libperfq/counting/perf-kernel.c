/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-kernel-private.h"

#include "events/perf-sysfs-private.h"
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#define SPARE_STACK_BYTES (64 * 1024)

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

/* ThreadSanitizer sees neither our opening of a descriptor nor our closing. If it saw mmap() or
 * fstat() use one, it would report a race with the host's next use of that number. */

static void *
real_mmap (int fd, size_t size)
{
#if defined(__x86_64__) || defined(__aarch64__)
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  return (void *) syscall (SYS_mmap, NULL, size, (long) PROT_READ, (long) MAP_SHARED, (long) fd,
                           0L);
#else
  return mmap (NULL, size, PROT_READ, MAP_SHARED, fd, 0);
#endif
}

static int
real_fstat (int fd, struct stat *status)
{
  return fstatat (fd, "", status, AT_EMPTY_PATH);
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

static int
real_get_seccomp (void)
{
  return prctl (PR_GET_SECCOMP);
}

__attribute__ ((no_sanitize ("address", "thread"))) static int
make_the_call (void *unused)
{
  /* One byte is the limit at which the kernel gives no core to a crash handler either. */
  static const struct rlimit no_core = { 1, 1 };
  static const struct rlimit no_core_file = { 0, 0 };

  if (syscall (SYS_prlimit64, 0, RLIMIT_CORE, &no_core, NULL) < 0)
    syscall (SYS_prlimit64, 0, RLIMIT_CORE, &no_core_file, NULL);
  syscall (SYS_perf_event_open, NULL, 0, -1, -1, 0);
  return 0;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's name */
extern __typeof__ (clone) __clone;

/* With copies of the descriptors, a socket that another thread closes would stay in its epoll set.
 * But Valgrind ends a program that asks to share them. */
static int
get_clone_flags (void)
{
  const char *preloaded = g_getenv ("LD_PRELOAD");
  gboolean has_valgrind = preloaded != NULL && strstr (preloaded, "vgpreload") != NULL;

  return CLONE_VM | CLONE_VFORK | (has_valgrind ? 0 : CLONE_FILES);
}

/* The process shares our memory, so it costs no copy, and it sends no SIGCHLD, so the host's wait()
 * never sees it. ThreadSanitizer would take clone() by its usual name for a fork. */
static int
real_run_aside (int (*func) (void *data), void *data)
{
  g_autofree char *stack = g_try_malloc (SPARE_STACK_BYTES);
  sigset_t all, before;
  int status = 0;
  pid_t pid;

  if (stack == NULL)
    return -1;
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);
  pid = __clone (func, stack + SPARE_STACK_BYTES, get_clone_flags (), data);
  if (pid > 0)
    syscall (SYS_wait4, pid, &status, __WCLONE, NULL);
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  return pid > 0 ? status : -1;
}

static int
real_try_event_open (void)
{
  return real_run_aside (make_the_call, NULL);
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
  .fstat = real_fstat,
  .poll = poll,
  .getrlimit = real_getrlimit,
  .getrusage = real_getrusage,
  .cpu_clock = real_cpu_clock,
  .count_cpus = get_nprocs,
  .uname = uname,
  .get_seccomp = real_get_seccomp,
  .run_aside = real_run_aside,
  .try_event_open = real_try_event_open,
};

char *
perf_kernel_read_text (const char *path)
{
  g_autofree char *rooted = perf_system_path ("%s", path);
  int fd = perf_kernel.open (rooted);
  char block[4096];
  GString *text;
  gssize got;

  if (fd < 0)
    return NULL;
  text = g_string_new (NULL);
  while ((got = perf_kernel.pread (fd, block, sizeof block, (off_t) text->len)) > 0)
    g_string_append_len (text, block, got);
  perf_kernel.close (fd);
  return g_string_free (text, got < 0);
}
