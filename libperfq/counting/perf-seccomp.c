/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-seccomp-private.h"

#include "counting/perf-kernel-private.h"
#include <errno.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRIAL_STACK_BYTES (64 * 1024)

guint
perf_seccomp_count_filters (void)
{
  static const char key[] = "\nSeccomp_filters:";
  g_autofree char *path = perf_system_path ("/proc/thread-self/status");
  g_autofree char *text = NULL;
  const char *line;

  if (!g_file_get_contents (path, &text, NULL, NULL))
    return prctl (PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
  if ((line = strstr (text, key)) != NULL)
    return (guint) g_ascii_strtoull (line + strlen (key), NULL, 10);
  return strstr (text, "\nSeccomp:\t2") != NULL;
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

/* The call is made by a process that can be spared. It shares our memory, so
 * it costs no copy, and it sends no SIGCHLD, so the host's wait() never sees it. */
static gboolean
trial_fails (void)
{
  g_autofree char *stack = g_malloc (TRIAL_STACK_BYTES);
  sigset_t all, before;
  gboolean fails;
  int status = 0;
  pid_t pid;

  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);
  pid =
      clone (make_the_call, stack + TRIAL_STACK_BYTES, CLONE_VM | CLONE_VFORK | CLONE_FILES, NULL);
  if (pid > 0)
    {
      syscall (SYS_wait4, pid, &status, __WCLONE, NULL);
      fails = WIFSIGNALED (status) && WTERMSIG (status) == SIGSYS;
    }
  else
    {
      /* Any other error is the filter's own, so it is one that refuses and does not kill. */
      fails = errno == EAGAIN || errno == ENOMEM;
    }
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  return fails;
}

gboolean
perf_seccomp_is_fatal (void)
{
  /* Filters are only ever added, so their number tells when to look again. */
  static atomic_uint n_harmless;
  guint n_filters = perf_seccomp_count_filters ();
  struct utsname system;

  if (n_filters == 0 || n_filters == n_harmless)
    return FALSE;
  /* Before Linux 5.16, a process that dumps core takes along all that share its memory. */
  if (uname (&system) < 0 || strverscmp (system.release, "5.16") < 0)
    return FALSE;
  if (trial_fails ())
    return TRUE;
  n_harmless = n_filters;
  return FALSE;
}
