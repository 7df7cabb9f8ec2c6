/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-event-set-private.h"
#include "perf-result.h"

#define PERF_MAX_NAME_BYTES 1024 /* also of a label's key, and of its value */
#define PERF_MAX_LABELS 16
#define PERF_MAX_THREADS 256 /* in one breakdown; the last, with id 0, takes the rest */

/* A buffer that a recycled query keeps. */
typedef struct
{
  char *data; /* (owned) */
  guint length;
  guint capacity;
} PerfText;

typedef struct
{
  int thread_id;
  PerfTally tally;
} PerfThreadPart;

/* The first member of its query, whose memory and lock it shares. Immutable,
 * with every tally settled, once the query is complete. */
struct _PerfResult
{
  PerfEventSet *set; /* (owned) */
  guint64 id;
  guint64 parent_id; /* 0 for a root */
  guint64 start_ns;  /* since the Unix epoch */
  guint64 wall_ns;
  guint sample_every; /* what its root was sampled at */

  PerfText name;                  /* ends in NUL, which length leaves out; may be invalid UTF-8 */
  _Atomic (char *) repaired_name; /* (owned) (nullable) made when an invalid name is asked for */
  PerfText labels;                /* key NUL value NUL for each; valid UTF-8 */
  guint n_labels;

  PerfTally self;
  PerfTally *total; /* &self without children, else &with_children */
  PerfTally with_children;

  /* With one thread, its part is @self and @threads is not used. */
  guint n_threads;
  int first_thread_id;
  PerfThreadPart *threads; /* (owned) */
  guint threads_capacity;
};
