/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "base/perf-lock-private.h"
#include "bus/perf-trails-private.h"

/* Results on their way from the query threads of every process to the relay, in the area's rings.
 */

/* Threads seldom meet on this many. */
#define PERF_N_LANES 16

/* A ring gets its memory in this many parts. A stretch is about as long as one. */
#define PERF_RING_PARTS 32
#define PERF_RING_PART_BYTES (PERF_RING_BYTES / PERF_RING_PARTS)

/* Some of a process's threads, and the shard that they last wrote to. */
typedef struct
{
  PERF_OWN_LINES PerfLock lock; /* held while writing, so that the area stays */
  guint generation;             /* the process that chose @shard */
  guint shard;
} PerfLane;

/* One process's way in. Zeroed, it has no area. */
typedef struct
{
  PerfArea *area; /* (nullable) guarded by every lane's lock */
  int pid;
  PerfProcess process;
  PerfLane lanes[PERF_N_LANES];
} PerfQueue;

/* Returns once no thread is writing to the old one. @area: (nullable) */
void perf_queue_set_area (PerfQueue *self, PerfArea *area);

/* Any thread. Writes @result, or counts it as refused. FALSE if there is no area for either. */
gboolean perf_queue_push (PerfQueue *self, const PerfResult *result, guint thread_index);

/* perf_trails_claim(), if there is an area. */
void perf_queue_claim_trail (PerfQueue *self, PerfMarker *marker);
