/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NS_PER_SECOND G_GUINT64_CONSTANT (1000000000)

/* In /proc/PID/stat, counting from the field after the name. */
#define CHILDREN_USER_TIME_FIELD 13
#define CHILDREN_SYSTEM_TIME_FIELD 14

void
ctl_process_follow_parent (GPid parent, int signal_number)
{
  prctl (PR_SET_PDEATHSIG, signal_number);
  if (getppid () != parent)
    _exit (EXIT_FAILURE);
}

static void
set_up_daemon (gpointer parent)
{
  sigset_t none;

  setsid ();
  /* What the terminal has sent since the fork is discarded by ignoring it. */
  (void) signal (SIGINT, SIG_IGN);
  (void) signal (SIGTSTP, SIG_IGN);
  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
  ctl_process_follow_parent (GPOINTER_TO_INT (parent), SIGTERM);
}

static void
set_up_witness (gpointer parent)
{
  ctl_process_follow_parent (GPOINTER_TO_INT (parent), SIGKILL);
}

GPid
ctl_helper_start (CtlHelperKind kind,
                  const char *const *argv,
                  GStrv environment,
                  CtlHelperFiles files,
                  GError **error)
{
  GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH;
  GSpawnChildSetupFunc set_up = kind == CTL_HELPER_DAEMON ? set_up_daemon : set_up_witness;
  GPid pid = 0;

  if (files.output < 0)
    flags |= G_SPAWN_STDOUT_TO_DEV_NULL;
  if (files.errors < 0)
    flags |= G_SPAWN_STDERR_TO_DEV_NULL;
  g_spawn_async_with_pipes_and_fds (NULL, argv, (const char *const *) environment, flags, set_up,
                                    GINT_TO_POINTER (getpid ()), -1, files.output, files.errors,
                                    &files.extra, &(int){ 3 }, files.extra >= 0, &pid, NULL, NULL,
                                    NULL, error);
  return pid;
}

gboolean
ctl_helper_is_running (GPid *pid)
{
  if (*pid != 0 && waitpid (*pid, NULL, WNOHANG) != 0)
    *pid = 0;
  return *pid != 0;
}

void
ctl_helper_stop (GPid *pid, int signal_number)
{
  if (!ctl_helper_is_running (pid))
    return;
  kill (*pid, signal_number);
  kill (*pid, SIGCONT);
  waitpid (*pid, NULL, 0);
  *pid = 0;
}

/* Empty if the process has gone. */
static char *
read_proc_file (GPid pid, const char *name)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, name);
  char *text;

  return g_file_get_contents (path, &text, NULL, NULL) ? text : g_strdup ("");
}

void
ctl_process_list_children (GPid pid, GArray *children)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/task", pid);
  g_autoptr (GDir) threads = g_dir_open (path, 0, NULL);
  const char *thread;

  while (threads != NULL && (thread = g_dir_read_name (threads)) != NULL)
    {
      g_autofree char *name = g_build_filename ("task", thread, "children", NULL);
      g_autofree char *text = read_proc_file (pid, name);
      char *next = text;
      GPid child;

      while ((child = (GPid) strtol (next, &next, 10)) > 0)
        g_array_append_val (children, child);
    }
}

guint64
ctl_process_get_cpu_ns (GPid pid)
{
  g_autofree char *status = read_proc_file (pid, "stat");
  const char *name_end = strrchr (status, ')');
  g_auto (GStrv) fields = g_strsplit (name_end != NULL ? name_end + 2 : "", " ", -1);
  struct timespec own;
  clockid_t clock;
  guint64 ticks;

  if (g_strv_length (fields) <= CHILDREN_SYSTEM_TIME_FIELD ||
      clock_getcpuclockid (pid, &clock) != 0 || clock_gettime (clock, &own) != 0)
    return 0;

  ticks = g_ascii_strtoull (fields[CHILDREN_USER_TIME_FIELD], NULL, 10) +
          g_ascii_strtoull (fields[CHILDREN_SYSTEM_TIME_FIELD], NULL, 10);
  return own.tv_sec * NS_PER_SECOND + own.tv_nsec + ticks * (NS_PER_SECOND / sysconf (_SC_CLK_TCK));
}

guint64
ctl_process_get_pending_signals (GPid pid)
{
  static const char key[] = "\nShdPnd:";
  g_autofree char *status = read_proc_file (pid, "status");
  const char *line = strstr (status, key);

  return line != NULL ? g_ascii_strtoull (line + strlen (key), NULL, 16) : 0;
}
