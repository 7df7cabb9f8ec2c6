/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-run-private.h"

#include "base/perf-lock-private.h"
#include "perfq-run.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum
{
  OWNER,
  DESCRIPTOR,
  INODE,
  N_FIELDS
};

static gboolean
read_variable (guint64 *fields)
{
  const char *text = secure_getenv (PERFQ_RUN_AREA_VARIABLE);
  g_auto (GStrv) words = g_strsplit (text != NULL ? text : "", ":", -1);

  if (g_strv_length (words) != N_FIELDS)
    return FALSE;
  for (guint i = 0; i < N_FIELDS; i++)
    fields[i] = g_ascii_strtoull (words[i], NULL, 10);
  return TRUE;
}

PerfArea *
perf_run_join_area (PerfArea *vacated)
{
  guint64 fields[N_FIELDS];
  PerfArea *area = NULL;
  struct stat status;
  char path[64];
  int fd;

  if (!read_variable (fields))
    return NULL;

  /* The inherited descriptor serves another user or another pid namespace too. */
  fd = (int) fields[DESCRIPTOR];
  if (fstat (fd, &status) == 0 && status.st_ino == fields[INODE])
    return perf_area_join (vacated, fd);

  /* Many programs close it for their children. The pid may be somebody else's by now. */
  g_snprintf (path, sizeof path, "/proc/%d/fd/%d", (int) fields[OWNER], fd);
  if (stat (path, &status) < 0 || !S_ISREG (status.st_mode) || status.st_ino != fields[INODE])
    return NULL;

  perf_fork_block ();
  if ((fd = open (path, O_RDWR | O_CLOEXEC)) >= 0)
    {
      area = perf_area_join (vacated, fd);
      close (fd);
    }
  perf_fork_unblock ();
  return area;
}
