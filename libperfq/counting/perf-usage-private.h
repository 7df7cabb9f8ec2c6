/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-plan-private.h"

#define PERF_FIELD_BIT(field) (1u << (field))
#define PERF_FIELD_RANGE(first, last) (PERF_FIELD_BIT ((last) + 1) - PERF_FIELD_BIT (first))

#define PERF_FIELDS_SWITCHES PERF_FIELD_RANGE (PERF_FIELD_SWITCHES, PERF_FIELD_INVOLUNTARY_SWITCHES)
#define PERF_FIELDS_COUNTS PERF_FIELD_RANGE (PERF_FIELD_FAULTS, PERF_FIELD_BLOCK_WRITES)
#define PERF_FIELDS_SPLIT_TIMES PERF_FIELD_RANGE (PERF_FIELD_USER_TIME, PERF_FIELD_SYSTEM_TIME)

/* Fills the getrusage fields, indexed by PerfField. @wanted has a bit for each that is used. */
gboolean perf_usage_read (guint64 *fields, guint wanted);
/* Whether getrusage keeps more than times. gVisor's leaves its counts at 0. */
gboolean perf_usage_has_counts (void);

typedef enum
{
  PERF_PROC_IO,
  PERF_PROC_SCHEDSTAT,
  PERF_N_PROC_FILES
} PerfProcKind;

/* What the thread had done at the last reading of its schedstat file. */
typedef struct
{
  gboolean is_wanted;
  guint64 n_runs;
  long n_waits;
  gint64 unaccounted; /* the monotonic clock, less its time on a CPU and waiting for one */
} PerfBlocking;

/* One of the calling thread's files in /proc. */
typedef struct
{
  gboolean open;
  int fd; /* (owned) */
  dev_t device;
  ino_t inode;
  guint64 events; /* those of the set that depend on it */
  PerfBlocking blocking;
} PerfProcFile;

static inline PerfProcKind
perf_proc_kind_of (PerfField field)
{
  return field >= PERF_FIELD_RUN_DELAY ? PERF_PROC_SCHEDSTAT : PERF_PROC_IO;
}

PerfCause perf_proc_file_open (PerfProcFile *self, PerfProcKind kind);
gboolean perf_proc_file_read (PerfProcFile *self, PerfProcKind kind, guint64 *fields);
void perf_proc_file_close (PerfProcFile *self);
