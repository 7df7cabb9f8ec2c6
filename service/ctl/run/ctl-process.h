/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* Other processes. A helper is one of our own, which cannot outlive us. */

typedef enum
{
  CTL_HELPER_DAEMON,  /* in a session of its own, beyond the terminal's signals */
  CTL_HELPER_WITNESS, /* in our process group, with our signals still blocked */
} CtlHelperKind;

/* What it inherits, or -1 for nothing. */
typedef struct
{
  int output;
  int errors;
  int extra; /* as descriptor 3 */
} CtlHelperFiles;

/* Returns 0 on failure. */
GPid ctl_helper_start (CtlHelperKind kind,
                       const char *const *argv,
                       GStrv environment,
                       CtlHelperFiles files,
                       GError **error);

/* Clears *@pid once that process has ended. */
gboolean ctl_helper_is_running (GPid *pid);
/* Returns when it has ended, and clears *@pid. */
void ctl_helper_stop (GPid *pid, int signal_number);

/* For a child between fork and exec: the kernel sends it the signal when @parent is gone. */
void ctl_process_follow_parent (GPid parent, int signal_number);

/* Appends the GPids of the children of @pid. */
void ctl_process_list_children (GPid pid, GArray *children);

/* Its own so far, and that of the children that it has waited for. */
guint64 ctl_process_get_cpu_ns (GPid pid);

/* Those that it has been sent as a process and keeps blocked: bit 0 is signal 1. */
guint64 ctl_process_get_pending_signals (GPid pid);

/* Empty if the process has gone, or we may not look. @name: under /proc/PID */
char *ctl_process_read_file (GPid pid, const char *name);

/* Whether a link such as "ns/pid" leads to the same as ours. */
gboolean ctl_process_shares (GPid pid, const char *link);

/* FALSE from when it begins to end, and its files in /proc begin to be cut short. */
gboolean ctl_process_has_memory (GPid pid);

/* The number of one of its threads in its own pid namespace, or 0. */
int ctl_process_get_inner_id (GPid pid, int tid);

/* Appends the ints of its threads. */
void ctl_process_list_threads (GPid pid, GArray *threads);

/* Appends the ints of its descriptors that are areas. Fails with errno. */
gboolean ctl_process_list_areas (GPid pid, GArray *descriptors);

/* Whether the kernel lets us see its mappings and descriptors, and sample it. */
gboolean ctl_process_may_inspect (GPid pid);
