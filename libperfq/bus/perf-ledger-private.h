/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-area-private.h"

/* The relay's end of the queue, which sees that each result is counted once, as delivered or as
 * dropped. Results stay in the rings until perfqd has answered for them, and the place after them
 * goes into the second ledger, so that a relay may be killed at any point and replaced. */

typedef struct
{
  guint8 *data; /* room for PERF_BATCH_MAX_BYTES */
  gsize size;
  guint32 shards; /* a bit for each that it has all the results of */
} PerfBatch;

typedef enum
{
  PERF_BATCH_UNSENT, /* its results stay for the next */
  PERF_BATCH_DELIVERED,
  PERF_BATCH_LOST,
} PerfBatchFate;

/* Any thread. */
guint32 perf_ledger_find_waiting (PerfArea *area); /* a bit for each shard with results */
guint64 perf_ledger_count_waiting (PerfArea *area);
guint64 perf_ledger_get_n_delivered (PerfArea *area);
guint64 perf_ledger_get_n_dropped (PerfArea *area);

/* Copies the oldest results, which are in doubt until they are settled. */
void perf_ledger_take (PerfArea *area, guint format, PerfBatch *batch);
gboolean perf_ledger_is_in_doubt (PerfArea *area);
void perf_ledger_settle (PerfArea *area, PerfBatchFate fate);

/* Gives back the memory that a burst needed. */
void perf_ledger_trim (PerfArea *area);
