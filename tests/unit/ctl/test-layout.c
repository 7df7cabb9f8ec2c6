/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ctl-layout.h"

/* It stops at the fault that follows, with as little code as in the middle of an exec. */
G_GNUC_NORETURN static void
unmap_code (void)
{
  gsize stack = GPOINTER_TO_SIZE (__builtin_frame_address (0));

  if (ptrace (PTRACE_TRACEME, 0, NULL, NULL) == 0)
    syscall (SYS_munmap, NULL, stack - stack % getpagesize ());
  _exit (0);
}

static void
test_without_code (void)
{
  g_autoptr (CtlLayout) layout = NULL;
  pid_t child = fork ();
  gboolean has_area;
  int status;

  if (child == 0)
    unmap_code ();
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  if (!WIFSTOPPED (status))
    {
      g_test_skip ("needs leave to ptrace");
      return;
    }

  layout = ctl_layout_read (child, 0, &has_area);
  kill (child, SIGKILL);
  g_assert_nonnull (layout);
  g_assert_null (ctl_layout_find (layout, GPOINTER_TO_SIZE (unmap_code)));

  g_assert_no_errno (waitid (P_PID, child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT));
  g_assert_null (ctl_layout_read (child, 0, &has_area));
  g_assert_cmpint (errno, ==, ESRCH);
  waitpid (child, NULL, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/layout/a-process-without-code-has-not-ended", test_without_code);
  return g_test_run ();
}
