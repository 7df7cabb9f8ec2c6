/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-seccomp-private.h"

#include "counting/perf-kernel-private.h"
#include <errno.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

/* Filters are only ever added, so their number tells when to look again. */
static atomic_uint n_harmless;

guint
perf_seccomp_count_filters (void)
{
  static const char key[] = "\nSeccomp_filters:";
  g_autofree char *text = perf_kernel_read_text ("/proc/thread-self/status");
  const char *line;

  if (text == NULL)
    return perf_kernel.get_seccomp () == SECCOMP_MODE_FILTER;
  if ((line = strstr (text, key)) != NULL)
    return (guint) g_ascii_strtoull (line + strlen (key), NULL, 10);
  return strstr (text, "\nSeccomp:\t2") != NULL;
}

static gboolean
are_harmless (guint n_filters)
{
  return n_filters == 0 || n_filters == n_harmless;
}

gboolean
perf_seccomp_is_known_harmless (void)
{
  return are_harmless (perf_seccomp_count_filters ());
}

gboolean
perf_seccomp_is_fatal (void)
{
  guint n_filters = perf_seccomp_count_filters ();
  struct utsname system;
  int status;

  if (are_harmless (n_filters))
    return FALSE;
  /* Before Linux 5.16, a process that dumps core takes along all that share its memory. */
  if (perf_kernel.uname (&system) < 0 || strverscmp (system.release, "5.16") < 0)
    return FALSE;
  status = perf_kernel.try_event_open ();
  /* Any other error is the filter's own, so it is one that refuses and does not kill. */
  if (status < 0 && (errno == EAGAIN || errno == ENOMEM))
    return TRUE;
  if (status >= 0 && WIFSIGNALED (status) && WTERMSIG (status) == SIGSYS)
    return TRUE;
  n_harmless = n_filters;
  return FALSE;
}
