/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "query/perf-result-private.h"

/* Encoded results on their way from the query threads to the bus thread. */
typedef struct _PerfQueue PerfQueue;

/* A new queue is closed. */
PerfQueue *perf_queue_new (void);
void perf_queue_free (PerfQueue *self);

void perf_queue_open (PerfQueue *self);
/* Counts what is left as dropped, and gives its memory back. */
void perf_queue_close (PerfQueue *self);

/* Any thread. TRUE when the reader may have to be woken: since it last called
 * perf_queue_seal(), at least one push that queued a result returns TRUE. */
gboolean perf_queue_push (PerfQueue *self, const PerfResult *result, guint thread_index);

gboolean perf_queue_is_empty (PerfQueue *self);
guint64 perf_queue_get_n_dropped (PerfQueue *self);
void perf_queue_add_dropped (PerfQueue *self, guint64 n);

/* The rest is for the one reader. */

/* Makes every result so far ready to take, and returns the position after them. */
guint64 perf_queue_seal (PerfQueue *self);
/* Removes one batch of the oldest sealed results. It may be empty. */
GBytes *perf_queue_take (PerfQueue *self, guint *n_results);
/* How far it has been taken. */
guint64 perf_queue_get_position (PerfQueue *self);
/* Gives back the memory that a burst needed. */
void perf_queue_trim (void);
