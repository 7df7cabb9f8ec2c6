/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-process.h"

#include <dirent.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perfq-run.h"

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

char *
ctl_process_read_file (GPid pid, const char *name)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, name);
  char *text;

  return g_file_get_contents (path, &text, NULL, NULL) ? text : g_strdup ("");
}

/* Appends the ints that name the entries of a folder such as "task". Fails with errno. */
static gboolean
list_numbers (GPid pid, const char *folder, GArray *numbers)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, folder);
  DIR *entries = opendir (path);

  if (entries == NULL)
    return FALSE;
  for (const struct dirent *entry; (entry = readdir (entries)) != NULL;)
    if (entry->d_name[0] != '.')
      g_array_append_vals (numbers, &(int){ (int) strtol (entry->d_name, NULL, 10) }, 1);
  closedir (entries);
  return TRUE;
}

void
ctl_process_list_threads (GPid pid, GArray *threads)
{
  list_numbers (pid, "task", threads);
}

gboolean
ctl_process_list_areas (GPid pid, GArray *descriptors)
{
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (int));

  if (!list_numbers (pid, "fd", all))
    return FALSE;
  for (guint i = 0; i < all->len; i++)
    {
      g_autofree char *path = g_strdup_printf ("/proc/%d/fd/%d", pid, g_array_index (all, int, i));
      g_autofree char *target = g_file_read_link (path, NULL);

      if (g_strcmp0 (target, PERFQ_AREA_PATH) == 0)
        g_array_append_val (descriptors, g_array_index (all, int, i));
    }
  return TRUE;
}

gboolean
ctl_process_shares (GPid pid, const char *link)
{
  g_autofree char *theirs = g_strdup_printf ("/proc/%d/%s", pid, link);
  g_autofree char *ours = g_strconcat ("/proc/self/", link, NULL);
  struct stat a, b;

  return stat (theirs, &a) == 0 && stat (ours, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

gboolean
ctl_process_may_inspect (GPid pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/root", pid);
  char first;

  return readlink (path, &first, 1) > 0;
}

gboolean
ctl_process_has_memory (GPid pid)
{
  g_autofree char *sizes = ctl_process_read_file (pid, "statm");

  return strtol (sizes, NULL, 10) > 0;
}

int
ctl_process_get_inner_id (GPid pid, int tid)
{
  g_autofree char *name = g_strdup_printf ("task/%d/status", tid);
  g_autofree char *status = ctl_process_read_file (pid, name);
  char *line = strstr (status, "\nNSpid:\t");

  if (line == NULL)
    return 0;
  line[1 + strcspn (line + 1, "\n")] = '\0';
  return (int) strtol (strrchr (line, '\t'), NULL, 10);
}

void
ctl_process_list_children (GPid pid, GArray *children)
{
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (int));

  ctl_process_list_threads (pid, threads);
  for (guint i = 0; i < threads->len; i++)
    {
      g_autofree char *name = g_strdup_printf ("task/%d/children", g_array_index (threads, int, i));
      g_autofree char *text = ctl_process_read_file (pid, name);
      char *next = text;
      GPid child;

      while ((child = (GPid) strtol (next, &next, 10)) > 0)
        g_array_append_val (children, child);
    }
}

guint64
ctl_process_get_cpu_ns (GPid pid)
{
  g_autofree char *status = ctl_process_read_file (pid, "stat");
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
  g_autofree char *status = ctl_process_read_file (pid, "status");
  const char *line = strstr (status, key);

  return line != NULL ? g_ascii_strtoull (line + strlen (key), NULL, 16) : 0;
}
