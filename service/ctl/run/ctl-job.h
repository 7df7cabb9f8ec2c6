/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>
#include <signal.h>

/* The user's command. It stays in our process group, so the terminal is its own; we stand in for
 * it towards whoever started us, by passing signals on and by stopping when it stops. */
typedef struct
{
  /* Known once it has ended. */
  int exit_status;   /* as a shell gives it */
  int fatal_signal;  /* 0 if it exited */
  guint64 cpu_ns;    /* with that of its descendants */
  guint n_survivors; /* descendants that were still running */

  /* As we inherited them. */
  sigset_t blocked;
  sigset_t ignored;

  GPid pid;
  GArray *others; /* (owned) of GPid: children of ours that do not descend from it */
  GPid witness;
  guint64 witnessed; /* signals that were sent to the whole group, and that we have yet to take */
  gboolean was_told_to_stop;
  int stop_signal; /* that has stopped the command, until we have followed it */
} CtlJob;

/* Call it before any thread starts or any file is opened. From then on, signals wait for the job.
 */
void ctl_job_init (CtlJob *self);
void ctl_job_clear (CtlJob *self);

/* Sets @exit_status on failure. @bequest: a descriptor for it to inherit, or -1 */
gboolean ctl_job_start (CtlJob *self, GStrv argv, GStrv environment, int bequest, GError **error);

/* TRUE once the command's first process has ended; FALSE after a signal, or a fifth of a second. */
gboolean ctl_job_wait (CtlJob *self);

/* Signals act on us again, but for Ctrl-C and a broken pipe. */
void ctl_job_release_signals (const CtlJob *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlJob, ctl_job_clear)
