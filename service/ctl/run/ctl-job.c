/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-job.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ctl-process.h"

/* As in the shell. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

#define WAIT_NS 200000000

#define SIGNAL_BIT(number) (G_GUINT64_CONSTANT (1) << ((number) -1))
#define STOP_BITS (SIGNAL_BIT (SIGTSTP) | SIGNAL_BIT (SIGTTIN) | SIGNAL_BIT (SIGTTOU))
/* Stopping and continuing cancel each other while they are pending, so a witness keeps the last. */
#define JOB_CONTROL_BITS (STOP_BITS | SIGNAL_BIT (SIGCONT))

void
ctl_job_init (CtlJob *self)
{
  sigset_t all;

  *self = (CtlJob){ .others = g_array_new (FALSE, FALSE, sizeof (GPid)) };
  sigfillset (&all);
  sigprocmask (SIG_SETMASK, &all, &self->blocked);

  /* GDBus is about to ignore SIGPIPE, and an ignored SIGCHLD would lose us the exit status. */
  sigemptyset (&self->ignored);
  for (int number = 1; number < NSIG; number++)
    {
      struct sigaction action;

      if (sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        sigaddset (&self->ignored, number);
    }
  (void) signal (SIGCHLD, SIG_DFL);

  /* A standard stream that is closed stays so for the command, but no file of ours may take it. */
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl (fd, F_GETFD) < 0)
      (void) open ("/dev/null", O_RDWR | O_CLOEXEC);
}

void
ctl_job_clear (CtlJob *self)
{
  ctl_helper_stop (&self->witness, SIGKILL);
  g_clear_pointer (&self->others, g_array_unref);
}

/* Nothing in a signal says whether it was sent to us or to the whole process group, in which case
 * the command has it already. An idle member of the group tells the two apart. It is another
 * program, so that "pkill perfqctl" does not reach it. */
static void
replace_witness (CtlJob *self)
{
  static const char *const argv[] = { "sleep", "2147483647", NULL };
  GPid old = self->witness;

  self->witness =
      ctl_helper_start (CTL_HELPER_WITNESS, argv, NULL, (CtlHelperFiles){ -1, -1, -1 }, NULL);
  if (old != 0)
    self->witnessed |= ctl_process_get_pending_signals (old);
  ctl_helper_stop (&old, SIGKILL);
}

static gboolean
has_reached_command (CtlJob *self, const siginfo_t *info)
{
  guint64 bits = SIGNAL_BIT (info->si_signo);
  gboolean reached_group;

  if (self->witness == 0)
    return info->si_code == SI_KERNEL;

  /* The kernel goes through a group from its youngest member, so the witness has it before us. */
  if (ctl_process_get_pending_signals (self->witness) != 0)
    replace_witness (self);
  if (bits & JOB_CONTROL_BITS)
    bits = JOB_CONTROL_BITS;
  reached_group = (self->witnessed & bits) != 0;
  self->witnessed &= ~bits;
  return reached_group && getpgid (self->pid) == getpgrp ();
}

typedef struct
{
  const CtlJob *job;
  GPid parent;
  int bequest;
} Launch;

static void
set_up_command (gpointer data)
{
  const Launch *launch = data;

  /* SIGKILL is the one signal that we cannot pass on. */
  ctl_process_follow_parent (launch->parent, SIGKILL);
  if (launch->bequest >= 0)
    fcntl (launch->bequest, F_SETFD, 0);

  for (int number = 1; number < NSIG; number++)
    (void) signal (number, sigismember (&launch->job->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
  sigprocmask (SIG_SETMASK, &launch->job->blocked, NULL);
}

gboolean
ctl_job_start (CtlJob *self, GStrv argv, GStrv environment, int bequest, GError **error)
{
  g_autoptr (GError) cause = NULL;

  /* Orphans become ours, so that their CPU time is counted. */
  prctl (PR_SET_CHILD_SUBREAPER, 1);
  ctl_process_list_children (getpid (), self->others);

  replace_witness (self);
  if (g_spawn_async (NULL, argv, environment,
                     G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH |
                         G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                     set_up_command, &(Launch){ self, getpid (), bequest }, &self->pid, &cause))
    return TRUE;

  self->exit_status = EXIT_CANNOT_RUN;
  if (g_error_matches (cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
    self->exit_status = EXIT_NOT_FOUND;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

static gboolean
descends_from_command (const CtlJob *self, GPid child)
{
  for (guint i = 0; i < self->others->len; i++)
    if (g_array_index (self->others, GPid, i) == child)
      return FALSE;
  return child != self->witness;
}

/* The shell is waiting for us, and takes the terminal back only when we stop. */
static void
stop_with_command (CtlJob *self)
{
  int signal_number = self->stop_signal;
  sigset_t one;

  /* Whoever sends SIGSTOP to the command alone will continue it alone. */
  if (signal_number == SIGSTOP && !self->was_told_to_stop)
    return;

  self->was_told_to_stop = FALSE;
  self->stop_signal = 0;
  sigemptyset (&one);
  sigaddset (&one, signal_number);
  (void) raise (signal_number);
  pthread_sigmask (SIG_UNBLOCK, &one, NULL);
  pthread_sigmask (SIG_BLOCK, &one, NULL);
}

static guint64
convert_to_ns (struct timeval time)
{
  return ((guint64) time.tv_sec * G_USEC_PER_SEC + time.tv_usec) * 1000;
}

static void
note_end (CtlJob *self, int status)
{
  self->pid = 0;
  if (WIFSIGNALED (status))
    {
      self->fatal_signal = WTERMSIG (status);
      self->exit_status = EXIT_SIGNAL_BASE + self->fatal_signal;
    }
  else
    self->exit_status = WEXITSTATUS (status);
}

static void
reap_children (CtlJob *self)
{
  struct rusage usage;
  GPid child;
  int status;

  while ((child = wait4 (-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0)
    {
      if (child == self->pid)
        self->stop_signal = WIFSTOPPED (status) ? WSTOPSIG (status) : 0;
      if (WIFSTOPPED (status) || WIFCONTINUED (status))
        continue;

      if (descends_from_command (self, child))
        self->cpu_ns += convert_to_ns (usage.ru_utime) + convert_to_ns (usage.ru_stime);
      if (child == self->pid)
        note_end (self, status);
      if (child == self->witness)
        self->witness = 0;
    }
}

static void
pass_signal_on (CtlJob *self, const siginfo_t *info)
{
  int number = info->si_signo;

  /* That is how the kernel sends the SIGPIPE for a write of our own. */
  if (info->si_code == SI_USER && info->si_pid == getpid ())
    return;

  self->was_told_to_stop |= (SIGNAL_BIT (number) & STOP_BITS) != 0;
  if (!has_reached_command (self, info))
    kill (self->pid, number);
}

static void
count_survivors (CtlJob *self)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (GPid));

  ctl_process_list_children (getpid (), found);
  for (guint i = 0; i < found->len; i++)
    {
      GPid pid = g_array_index (found, GPid, i);

      if (!descends_from_command (self, pid))
        continue;
      self->n_survivors++;
      self->cpu_ns += ctl_process_get_cpu_ns (pid);
      ctl_process_list_children (pid, found);
    }
}

gboolean
ctl_job_wait (CtlJob *self)
{
  siginfo_t info;
  sigset_t all;
  int number;

  sigfillset (&all);
  number = sigtimedwait (&all, &info, &(struct timespec){ .tv_nsec = WAIT_NS });
  if (number == SIGCHLD)
    reap_children (self);
  else if (number > 0)
    pass_signal_on (self, &info);
  if (self->stop_signal != 0)
    stop_with_command (self);
  if (self->pid != 0)
    return FALSE;

  ctl_helper_stop (&self->witness, SIGKILL);
  count_survivors (self);
  return TRUE;
}

void
ctl_job_release_signals (const CtlJob *self)
{
  sigset_t blocked = self->blocked;
  sigset_t all;

  /* These were meant for the command. */
  sigfillset (&all);
  while (sigtimedwait (&all, NULL, &(struct timespec){ 0 }) > 0)
    continue;

  sigaddset (&blocked, SIGINT);
  sigaddset (&blocked, SIGPIPE);
  pthread_sigmask (SIG_SETMASK, &blocked, NULL);
}
