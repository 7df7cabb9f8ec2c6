/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfq-batch.h"
#include "query/perf-result-private.h"

/* What the records written so far have said. Zeroed, it begins a batch. */
typedef struct
{
  guint64 digest; /* of the events; 0 until there is an EVENTS record */
  int pid;
  guint sample_every; /* 0 until there is a MARKS record */
  PerfMarks marks;
} PerfEncoder;

guint64 perf_encoder_digest (PerfEventSet *set);

/* Whether the last EVENTS record, which any process may have written, is right for @result. */
static inline gboolean
perf_encoder_has_events (const PerfEncoder *self, const PerfResult *result)
{
  guint64 digest = atomic_load_explicit (&result->set->digest, memory_order_relaxed);

  return self->digest == (G_LIKELY (digest != 0) ? digest : perf_encoder_digest (result->set));
}

/* Has the next result begin with an EVENTS record. */
static inline void
perf_encoder_forget (PerfEncoder *self)
{
  self->digest = 0;
}

/* Returns the bytes that @result takes, and writes them if @room allows. */
gsize
perf_encoder_write (PerfEncoder *self, const PerfResult *result, int pid, guint8 *out, gsize room);
