/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-usage-private.h"

#include "counting/perf-group-private.h"
#include <errno.h>

static guint64
timeval_to_ns (const struct timeval *time)
{
  return (guint64) time->tv_sec * 1000000000 + (guint64) time->tv_usec * 1000;
}

gboolean
perf_usage_read (guint64 *fields, guint wanted)
{
  struct rusage usage;
  struct timespec unused;

  /* getrusage gives the times as of the last tick, unless this brings them up to date. */
  if ((wanted & PERF_FIELDS_SPLIT_TIMES) && perf_kernel.cpu_clock (&unused) < 0)
    return FALSE;
  if (perf_kernel.getrusage (&usage) < 0)
    return FALSE;

  fields[PERF_FIELD_USER_TIME] = timeval_to_ns (&usage.ru_utime);
  fields[PERF_FIELD_SYSTEM_TIME] = timeval_to_ns (&usage.ru_stime);
  fields[PERF_FIELD_FAULTS] = usage.ru_minflt + usage.ru_majflt;
  fields[PERF_FIELD_MINOR_FAULTS] = usage.ru_minflt;
  fields[PERF_FIELD_MAJOR_FAULTS] = usage.ru_majflt;
  fields[PERF_FIELD_SWITCHES] = usage.ru_nvcsw + usage.ru_nivcsw;
  fields[PERF_FIELD_VOLUNTARY_SWITCHES] = usage.ru_nvcsw;
  fields[PERF_FIELD_INVOLUNTARY_SWITCHES] = usage.ru_nivcsw;
  fields[PERF_FIELD_BLOCK_READS] = usage.ru_inblock;
  fields[PERF_FIELD_BLOCK_WRITES] = usage.ru_oublock;
  return TRUE;
}

/* Both files are numbers in a fixed order, with no other digits between them. */
static guint
parse_numbers (const char *text, guint64 *numbers, guint max)
{
  guint n = 0;

  while (n < max && *(text += strcspn (text, "0123456789")) != '\0')
    {
      char *end;

      numbers[n++] = g_ascii_strtoull (text, &end, 10);
      text = end;
    }
  return n;
}

gboolean
perf_proc_file_read (PerfProcFile *self, PerfProcKind kind, guint64 *fields)
{
  guint64 own_bytes = perf_own_reads.bytes;
  guint64 numbers[6];
  char text[256]; /* the io file has seven numbers of 20 digits at most, and 90 bytes of labels */
  gssize length = perf_kernel.pread (self->fd, text, sizeof text - 1, 0);
  guint n;

  if (length < 0)
    return FALSE;
  perf_own_reads.bytes += length;
  text[length] = '\0';
  n = parse_numbers (text, numbers, G_N_ELEMENTS (numbers));

  if (kind == PERF_PROC_IO && n == 6 && g_str_has_prefix (text, "rchar:"))
    {
      fields[PERF_FIELD_READ_CHARS] = numbers[0] - own_bytes;
      fields[PERF_FIELD_WRITE_CHARS] = numbers[1];
      fields[PERF_FIELD_READ_BYTES] = numbers[4];
      fields[PERF_FIELD_WRITE_BYTES] = numbers[5];
      return TRUE;
    }
  /* The third is how often the thread has run: 0 only if nothing is being kept. */
  if (kind == PERF_PROC_SCHEDSTAT && n == 3 && numbers[2] > 0)
    {
      fields[PERF_FIELD_RUN_DELAY] = numbers[1];
      return TRUE;
    }
  errno = ENODATA;
  return FALSE;
}

PerfCause
perf_proc_file_open (PerfProcFile *self, PerfProcKind kind)
{
  g_autofree char *path =
      perf_system_path ("/proc/thread-self/%s", kind == PERF_PROC_IO ? "io" : "schedstat");
  guint64 fields[PERF_N_FIELDS];
  struct stat status;

  self->fd = perf_kernel.open (path);
  if (self->fd < 0)
    return perf_cause_get (perf_cause_of_procfs (errno));
  if (perf_kernel.fstat (self->fd, &status) < 0 || !perf_proc_file_read (self, kind, fields))
    {
      PerfCause cause = perf_cause_get (perf_cause_of_procfs (errno));

      perf_kernel.close (self->fd);
      return cause;
    }
  self->open = TRUE;
  self->device = status.st_dev;
  self->inode = status.st_ino;
  return PERF_NO_CAUSE;
}

void
perf_proc_file_close (PerfProcFile *self)
{
  struct stat status;

  /* The host may have closed the descriptor, and have the number in use. */
  if (self->open && perf_kernel.fstat (self->fd, &status) == 0 && status.st_dev == self->device &&
      status.st_ino == self->inode)
    perf_kernel.close (self->fd);
  self->open = FALSE;
}
