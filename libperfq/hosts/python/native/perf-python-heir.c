/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Results wait in shared memory until the relay sends them. A worker that has connected by itself
 * is the only process with that memory, so killing it would lose them. Its heir is a forked
 * process that sleeps until the worker has gone, delivers what is left, and exits. */

#include "perf-python-private.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* It never runs Python, and keeps every signal blocked. */
G_GNUC_NORETURN static void
run_heir (int lifeline)
{
  int nowhere;
  char byte;

  prctl (PR_SET_NAME, "perfq-heir");

  /* It must not keep the host's sockets, pipes or locks open. */
  dup2 (lifeline, STDIN_FILENO);
  closefrom (STDOUT_FILENO);
  nowhere = open ("/dev/null", O_WRONLY);
  dup2 (nowhere, STDERR_FILENO);

  while (read (STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
    continue;
  perf_events_counters_disconnect_service (perf_python_counters);
  _exit (0);
}

/* The heir is a grandchild, so that a host that waits for all its children does not wait for it. */
static int
fork_heir (int lifeline)
{
  pid_t child = fork ();
  int status = 0;

  if (child < 0)
    return errno;
  if (child > 0)
    return waitpid (child, &status, 0) == child ? WEXITSTATUS (status) : 0;

  child = fork ();
  if (child == 0)
    run_heir (lifeline);
  _exit (child < 0 ? errno : 0);
}

int
perf_python_start_heir (void)
{
  sigset_t all, old;
  int ends[2];
  int failure;

  if (pipe2 (ends, O_CLOEXEC) != 0)
    return -1;

  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &old);
  failure = fork_heir (ends[0]);
  pthread_sigmask (SIG_SETMASK, &old, NULL);

  close (ends[0]);
  if (failure == 0)
    return ends[1];

  close (ends[1]);
  errno = failure;
  return -1;
}
