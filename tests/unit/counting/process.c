/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process.h"

#include "support.h"
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534

static guint
count_links (const char *text)
{
  g_autoptr (GDir) dir = g_dir_open ("/proc/self/fd", 0, NULL);
  const char *name;
  guint n = 0;

  g_assert_nonnull (dir);
  while ((name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *path = g_build_filename ("/proc/self/fd", name, NULL);
      g_autofree char *target = g_file_read_link (path, NULL);

      n += target != NULL && strstr (target, text) != NULL;
    }
  return n;
}

guint
count_descriptors (void)
{
  /* Less the one that lists them. */
  return count_links ("") - 1;
}

guint
count_perf_descriptors (void)
{
  return count_links ("[perf_event]");
}

static char *
read_text (const char *path)
{
  char *text = NULL;

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  return text;
}

guint
count_perf_mappings (void)
{
  g_autofree char *maps = read_text ("/proc/self/maps");
  guint n = 0;

  for (const char *at = maps; (at = strstr (at, "[perf_event]")) != NULL; at++)
    n++;
  return n;
}

gsize
get_resident_bytes (void)
{
  g_autofree char *rollup = read_text ("/proc/self/smaps_rollup");

  return 1024 * g_ascii_strtoull (strstr (rollup, "Rss:") + strlen ("Rss:"), NULL, 10);
}

gboolean
may_count (gboolean kernel_mode)
{
  int fd = open_reference (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, kernel_mode);

  return fd >= 0 && close (fd) == 0;
}

void
become_nobody (void)
{
  g_assert_no_errno (setgroups (0, NULL));
  g_assert_no_errno (setgid (NOBODY));
  g_assert_no_errno (setuid (NOBODY));
  /* As if it had been started by that user. */
  g_assert_no_errno (prctl (PR_SET_DUMPABLE, 1));
}

void
set_limit (int resource, guint64 value)
{
  struct rlimit limit = { value, value };

  g_assert_no_errno (setrlimit (resource, &limit));
}

void
filter_call (int call, guint action)
{
  struct sock_filter code[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, action),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = { G_N_ELEMENTS (code), code };

  g_assert_no_errno (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  g_assert_no_errno (prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

void
mount_privately (const char *type, const char *path)
{
  g_assert_no_errno (unshare (CLONE_NEWNS));
  g_assert_no_errno (mount (NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
  /* The machine may have the same one there already. */
  g_assert_true (mount (type, path, type, 0, NULL) == 0 || errno == EBUSY);
}

void
run_in_child (void (*func) (gpointer data), gpointer data)
{
  pid_t pid = fork ();
  int status = -1;

  g_assert_no_errno (pid);
  if (pid == 0)
    {
      /* The test's deadline ends only the parent. */
      prctl (PR_SET_PDEATHSIG, SIGKILL);
      warm_process ();
      func (data);
      _exit (0);
    }
  g_assert_cmpint (waitpid (pid, &status, 0), ==, pid);
  g_assert_cmpint (status, ==, 0);
  warm_process ();
}
