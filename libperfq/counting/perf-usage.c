/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-usage-private.h"

#include "counting/perf-group-private.h"
#include <errno.h>
#include <sys/mman.h>

#define MAX_NUMBERS 6
#define MAX_ATTEMPTS 4

enum
{
  SCHEDSTAT_CPU,
  SCHEDSTAT_DELAY,
  SCHEDSTAT_RUNS,
  N_SCHEDSTAT_NUMBERS
};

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

static gboolean
shows_no_fault (void)
{
  struct rusage usage;

  return perf_kernel.getrusage (&usage) == 0 && usage.ru_minflt + usage.ru_majflt == 0;
}

gboolean
perf_usage_has_counts (void)
{
  char *page;

  if (!shows_no_fault ())
    return TRUE;

  /* A thread on a stack that was used before may really have had none. */
  page = mmap (NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED)
    return TRUE;
  *(volatile char *) page = 1;
  munmap (page, 1);
  return !shows_no_fault ();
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

/* @numbers: (out): room for MAX_NUMBERS */
static gboolean
read_numbers (PerfProcFile *self, PerfProcKind kind, guint64 *numbers)
{
  char text[256]; /* the io file has seven numbers of 20 digits at most, and 90 bytes of labels */
  gssize length = perf_kernel.pread (self->fd, text, sizeof text - 1, 0);
  guint n;

  if (length < 0)
    return FALSE;
  perf_own_reads.bytes += length;
  text[length] = '\0';
  n = parse_numbers (text, numbers, MAX_NUMBERS);

  errno = ENODATA;
  if (kind == PERF_PROC_IO)
    return n == MAX_NUMBERS && g_str_has_prefix (text, "rchar:");
  /* The thread has run at least once, unless nothing is being kept. */
  return n == N_SCHEDSTAT_NUMBERS && numbers[SCHEDSTAT_RUNS] > 0;
}

/* Time that a hypervisor or an interrupt takes is on neither of the thread's clocks. So time is
 * taken for blocked only where the thread has given up its CPU. */
static gboolean
read_blocking (PerfProcFile *self, guint64 *numbers, guint64 *fields)
{
  PerfBlocking now = self->blocking;
  struct timespec cpu;
  struct rusage usage;

  /* A switch among these readings would pass for blocking, and the last of them shows one. */
  for (guint attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
    {
      gboolean has_switched = numbers[SCHEDSTAT_RUNS] != self->blocking.n_runs;
      guint64 before = perf_now ();

      now.n_runs = numbers[SCHEDSTAT_RUNS];
      if (perf_kernel.cpu_clock (&cpu) < 0 || (has_switched && perf_kernel.getrusage (&usage) < 0))
        return FALSE;
      now.unaccounted = (gint64) (before - perf_timespec_to_ns (&cpu) - numbers[SCHEDSTAT_DELAY]);
      if (has_switched)
        now.n_waits = usage.ru_nvcsw;
      if (!read_numbers (self, PERF_PROC_SCHEDSTAT, numbers))
        return FALSE;
      if (numbers[SCHEDSTAT_RUNS] == now.n_runs)
        break;
    }

  if (now.n_waits != self->blocking.n_waits && self->blocking.n_runs != 0)
    fields[PERF_FIELD_BLOCKED_TIME] += MAX (now.unaccounted - self->blocking.unaccounted, 0);
  self->blocking = now;
  return TRUE;
}

gboolean
perf_proc_file_read (PerfProcFile *self, PerfProcKind kind, guint64 *fields)
{
  guint64 own_bytes = perf_own_reads.bytes;
  guint64 numbers[MAX_NUMBERS] = { 0 };

  if (!read_numbers (self, kind, numbers) ||
      (self->blocking.is_wanted && !read_blocking (self, numbers, fields)))
    return FALSE;

  if (kind == PERF_PROC_SCHEDSTAT)
    {
      fields[PERF_FIELD_RUN_DELAY] = numbers[SCHEDSTAT_DELAY];
      return TRUE;
    }
  fields[PERF_FIELD_READ_CHARS] = numbers[0] - own_bytes;
  fields[PERF_FIELD_WRITE_CHARS] = numbers[1];
  fields[PERF_FIELD_READ_BYTES] = numbers[4];
  fields[PERF_FIELD_WRITE_BYTES] = numbers[5];
  return TRUE;
}

PerfCause
perf_proc_file_open (PerfProcFile *self, PerfProcKind kind)
{
  g_autofree char *path =
      perf_system_path ("/proc/thread-self/%s", kind == PERF_PROC_IO ? "io" : "schedstat");
  guint64 fields[PERF_N_FIELDS] = { 0 };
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
