/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-agent.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <glib-unix.h>
#include <sys/prctl.h>

/* The agent closes this descriptor once polkit knows it. */
#define NOTIFY_FD 3
#define REGISTER_TIMEOUT_MS 10000

static GSubprocess *agent;

static void
follow_parent (gpointer unused)
{
  prctl (PR_SET_PDEATHSIG, SIGTERM);
}

/* It turns echo back on as it ends, which must be before the shell has the terminal again. */
static void
stop_agent (void)
{
  g_subprocess_send_signal (agent, SIGTERM);
  g_subprocess_send_signal (agent, SIGCONT);
  g_subprocess_wait (agent, NULL, NULL);
  g_clear_object (&agent);
}

/* With --fallback, polkit prefers the agent of the login session, but where there is no session,
 * as in a container, it asks no agent at all. It finds the session by the control group. */
static const char *
get_fallback_option (void)
{
  g_autofree char *groups = NULL;

  if (g_file_get_contents ("/proc/self/cgroup", &groups, NULL, NULL) &&
      strstr (groups, ":/user.slice/") != NULL)
    return "--fallback";
  return NULL;
}

void
pq_agent_start (void)
{
  static gboolean tried;
  g_autoptr (GSubprocessLauncher) launcher = NULL;
  int ends[2];

  /* Root is never asked, and a job in the background would be stopped for reading. */
  if (tried || geteuid () == 0 || tcgetpgrp (STDIN_FILENO) != getpgrp ())
    return;
  tried = TRUE;
  if (!g_unix_open_pipe (ends, FD_CLOEXEC, NULL))
    return;

  /* It talks on /dev/tty. If it is absent or fails, perfqd's refusal names the way out. */
  launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE |
                                        G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_subprocess_launcher_take_fd (launcher, ends[1], NOTIFY_FD);
  g_subprocess_launcher_set_child_setup (launcher, follow_parent, NULL, NULL);
  agent = g_subprocess_launcher_spawn (launcher, NULL, "pkttyagent", "--notify-fd",
                                       G_STRINGIFY (NOTIFY_FD), get_fallback_option (), NULL);
  g_subprocess_launcher_close (launcher);

  if (agent != NULL)
    {
      (void) atexit (stop_agent);
      g_poll (&(GPollFD){ ends[0], G_IO_HUP }, 1, REGISTER_TIMEOUT_MS);
    }
  close (ends[0]);
}
