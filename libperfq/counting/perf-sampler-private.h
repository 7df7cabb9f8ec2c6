/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>
#include <stdatomic.h>

/* Picks one query of every N. Threads draw numbered tickets from a shared
 * source, so the rate holds even if each thread runs a single query. The pick's
 * place within each N varies, so that it cannot fall in step with the workload. */
typedef struct
{
  guint every;
  guint batch;
  guint64 ticket;
  guint64 limit;
  guint64 pick;
} PerfSampler;

void perf_sampler_refill (PerfSampler *self, guint every, atomic_uint_fast64_t *tickets);
void perf_sampler_advance (PerfSampler *self);

static inline gboolean
perf_sampler_next (PerfSampler *self, guint every, atomic_uint_fast64_t *tickets)
{
  if (G_UNLIKELY (self->every != every || self->ticket == self->limit))
    perf_sampler_refill (self, every, tickets);
  if (self->ticket++ != self->pick)
    return FALSE;
  perf_sampler_advance (self);
  return TRUE;
}
