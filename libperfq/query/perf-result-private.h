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
  guint64 *imported; /* (owned) (nullable) the checksums of parts from other processes */
  guint n_imported;
  gboolean is_sent; /* its counters were connected as it became complete */

  PerfTally self;
  PerfTally *total; /* &self without children, else &with_children */
  PerfTally with_children;

  /* With one thread, its part is @self and @threads is not used. */
  guint n_threads;
  int first_thread_id;
  PerfThreadPart *threads; /* (owned) */
  guint threads_capacity;
};

/* Makes a zeroed or used result an empty one of @set. */
static inline void
perf_result_reset (PerfResult *self, PerfEventSet *set)
{
  if (G_UNLIKELY (self->set != set))
    {
      g_clear_pointer (&self->set, perf_event_set_unref);
      self->set = perf_event_set_ref (set);
    }
  self->labels.length = 0;
  self->n_labels = 0;
  self->n_threads = 0;
  self->total = &self->self;
  perf_tally_reset (&self->self, set->n_events);
}

void perf_result_clear (PerfResult *self);

/* Whether its buffers are small enough to keep for another query. */
static inline gboolean
perf_result_is_reusable (const PerfResult *self)
{
  return self->labels.capacity <= 4096 && self->imported == NULL && self->threads_capacity <= 16 &&
         atomic_load_explicit (&self->repaired_name, memory_order_relaxed) == NULL;
}

/* About how much memory it keeps. */
gsize perf_result_get_size (const PerfResult *self);

/* The rest is for a query that is not yet complete, under its lock. */

void perf_result_set_name (PerfResult *self, const char *name);
gboolean perf_result_set_label (PerfResult *self, const char *key, const char *value);

PerfTally *perf_result_split_by_thread (PerfResult *self, int thread_id);

/* The tally to charge beside @self for a thread's work; NULL while it is the only one. */
static inline PerfTally *
perf_result_get_thread_part (PerfResult *self, int thread_id)
{
  if (self->n_threads == 0)
    {
      self->n_threads = 1;
      self->first_thread_id = thread_id;
    }
  if (G_LIKELY (self->n_threads == 1 && self->first_thread_id == thread_id))
    return NULL;
  return perf_result_split_by_thread (self, thread_id);
}

PerfTally *perf_result_get_children_tally (PerfResult *self);
/* Adds the totals of a @child that has been through perf_result_sum(). */
void perf_result_add_child (PerfResult *self, const PerfResult *child);

/* The steps of completion, in this order. */
void perf_result_forget_counts (PerfResult *self); /* only for a query that spans fork */
void perf_result_sum (PerfResult *self);           /* only for one with children */
void perf_result_settle (PerfResult *self);

/* Text as results give it: valid UTF-8, cut at the limit. */
char *perf_text_repair (const char *text);
