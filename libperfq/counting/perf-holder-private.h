/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-rest-private.h"
#include "counting/perf-sampler-private.h"
#include "perf-descriptors-holder.h"

/* Whoever finds a holder retired and not busy closes its meter: the retiring
 * thread if the owner is idle, and else the owner when it is done. Only the owner
 * changes BUSY, which is set exactly while it has users. RETIRED is never cleared. */
enum
{
  PERF_HOLDER_BUSY = 1 << 0,
  PERF_HOLDER_RETIRED = 1 << 1,
};

/* One thread's use of one event set. It is no GObject, because a forked child frees holders,
 * and may find GObject's locks held; PerfDescriptorsHolder is its public face. */
typedef struct _PerfHolder PerfHolder;

struct _PerfHolder
{
  PerfEventSet *set; /* (owned) */
  guint64 serial;    /* the set's */
  atomic_int thread_id;
  atomic_uint state;
  GList link; /* in the pools' registry, under the global lock */

  /* (owned) (nullable) Changed under the global lock; the owner reads it freely while busy. */
  PerfMeter *meter;

  /* Only the owner touches these. */
  PerfHolder *next;              /* in its pool */
  PerfDescriptorsHolder *object; /* (owned) (nullable) */
  guint n_users;
  PerfMark mark; /* of the query on top of the stack */
  PerfSampler sampler;
  PerfRest rest;
  guint64 mend_after; /* the earliest time to replace a broken meter */
};

PerfHolder *perf_holder_new (PerfEventSet *set);
void perf_holder_free (PerfHolder *self);
PerfDescriptorsHolder *perf_holder_dup_object (PerfHolder *self);
void perf_holder_close (PerfHolder *self);

/* Opens the meter, anew if there is one. The caller then calls perf_report_flush(). */
void perf_holder_open (PerfHolder *self);
/* After a sampled query, closes the meter if that is cheaper than to leave it running. */
void perf_holder_rest (PerfHolder *self);
gboolean perf_holder_is_due (PerfHolder *self);
void perf_holder_acquire_retired (PerfHolder *self);
void perf_holder_release_retired (PerfHolder *self);

/* Whether an acquired holder should be opened before an interval starts. */
static inline gboolean
perf_holder_needs_open (PerfHolder *self)
{
  const PerfMeter *meter = self->meter;

  return meter == NULL ||
         (G_UNLIKELY (meter->broken || meter->retry_at != 0) && perf_holder_is_due (self));
}

/* Keeps other threads from closing the meter until the matching release. */
static inline void
perf_holder_acquire (PerfHolder *self)
{
  guint idle = 0;

  if (self->n_users++ == 0 &&
      G_UNLIKELY (!atomic_compare_exchange_strong (&self->state, &idle, PERF_HOLDER_BUSY)))
    perf_holder_acquire_retired (self);
}

static inline void
perf_holder_release (PerfHolder *self)
{
  guint busy = PERF_HOLDER_BUSY;

  if (--self->n_users == 0 && G_UNLIKELY (!atomic_compare_exchange_strong (&self->state, &busy, 0)))
    perf_holder_release_retired (self);
}
