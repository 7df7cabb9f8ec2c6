/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-obstacles.h"

#include <errno.h>
#include <unistd.h>

#include "ctl-process.h"
#include "ctl-sampling.h"
#include "ctl-waits.h"

const char *
ctl_obstacles_explain (int failure, gboolean waits)
{
  gint64 scope = ctl_read_sysctl ("yama/ptrace_scope", 0);

  if (failure == ENOBUFS)
    return "each needs locked memory, and there is no more. Raise “ulimit -l”, or run perfqctl as "
           "root.";
  if (failure == EMFILE)
    return "each needs a descriptor, and there are no more. Raise “ulimit -Hn”.";
  if (failure != EACCES && failure != EPERM)
    return g_strerror (failure);
  if (waits && scope > 0 && geteuid () != 0)
    return "--waits needs leave to ptrace, which kernel.yama.ptrace_scope withholds. Run perfqctl "
           "as root, or allow it with “sudo sysctl kernel.yama.ptrace_scope=0”.";
  return "the kernel gives no leave to ptrace a process that has changed its user, has more "
         "privileges, or has forbidden it. Run perfqctl as root, with CAP_SYS_PTRACE.";
}

G_GNUC_PRINTF (3, 4)
static gpointer
refuse_app (const PqApp *app, GError **error, const char *format, ...)
{
  g_autofree char *reason = NULL;
  va_list arguments;

  va_start (arguments, format);
  reason = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot profile %s (%u): %s", app->name,
               app->pid, reason);
  return NULL;
}

static gboolean
has_our_clock (int pid)
{
  g_autofree char *theirs = ctl_process_read_file (pid, "timens_offsets");
  g_autofree char *ours = ctl_process_read_file (getpid (), "timens_offsets");

  return *theirs == '\0' || g_str_equal (theirs, ours);
}

static gboolean
may_read_stacks (int pid)
{
  g_autoptr (CtlSample) sample = ctl_waits_take_sample (pid, pid);

  return sample != NULL || (errno != EACCES && errno != EPERM);
}

static gpointer
explain_lack_of_area (const PqApp *app, int failure, gboolean is_in_sight, GError **error)
{
  if (failure != 0 && app->uid != geteuid () && geteuid () != 0)
    return refuse_app (app, error,
                       "it belongs to another user, %u. Run perfqctl as that user, or as root.",
                       app->uid);
  if (failure != 0)
    return refuse_app (app, error, "%s", ctl_obstacles_explain (failure, FALSE));
  if (!is_in_sight)
    return refuse_app (app, error,
                       "its processes have ended, or cannot be seen from here. Run perfqctl in the "
                       "same pid namespace as perfqd.");
  return refuse_app (
      app, error,
      "none of its processes has the descriptor of their shared memory, "
      "“memfd:perfq”. It may have closed it, or been short of descriptors, or have "
      "a newer libperfq than perfqctl. Have it connect after it closes descriptors.");
}

CtlTrails *
ctl_obstacles_pass (const PqApp *app, GArray *pids, gboolean waits, GError **error)
{
  gboolean is_in_sight = FALSE;
  CtlTrails *trails = NULL;
  int failure = 0, pid = 0;

  if (g_str_has_prefix (app->library_version, "0.1."))
    return refuse_app (app, error,
                       "its libperfq %s does not tell which query a thread is in. Restart it with "
                       "0.2 or later.",
                       app->library_version);
  if (!app->settings.enabled)
    return refuse_app (app, error, "counting is off. “perfqctl enable” switches it on.");

  for (guint i = 0; i < pids->len && trails == NULL; i++)
    {
      pid = g_array_index (pids, int, i);
      if ((trails = ctl_trails_open (pid, app->name)) == NULL && errno != 0 && errno != ENOENT)
        failure = errno;
      is_in_sight |= ctl_process_has_memory (pid);
    }

  if (trails == NULL)
    return explain_lack_of_area (app, failure, is_in_sight, error);
  if (!has_our_clock (pid))
    refuse_app (app, error, "it has a clock of its own. Run perfqctl under “nsenter -T -t %d”.",
                pid);
  else if (waits && !may_read_stacks (pid))
    refuse_app (app, error, "%s", ctl_obstacles_explain (EPERM, TRUE));
  else
    return trails;
  ctl_trails_free (trails);
  return NULL;
}
