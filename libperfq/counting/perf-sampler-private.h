/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "base/perf-lock-private.h"

/* Where the threads of a process draw numbered tickets for one event set. */
typedef struct
{
  atomic_uint_fast64_t next;
  atomic_uint_fast64_t phase; /* random; places the picks */
  atomic_uint_fast64_t key;   /* the process and the rate that the above are for */
  PerfLock lock;              /* for starting them anew */
} PerfTickets;

/* Picks one query of every N. The tickets are shared, so the rate holds even if each thread
 * runs a single query. The pick's place within each N starts at random and then varies, so
 * every query has the same chance, however short the process or regular its workload.
 * A forked child must zero the samplers that it inherits. */
typedef struct
{
  guint every;
  guint batch;
  guint64 ticket;
  guint64 limit;
  guint64 pick;
  guint64 phase;
} PerfSampler;

void perf_sampler_refill (PerfSampler *self, guint every, PerfTickets *tickets);
void perf_sampler_advance (PerfSampler *self);

static inline gboolean
perf_sampler_next (PerfSampler *self, guint every, PerfTickets *tickets)
{
  if (G_UNLIKELY (self->every != every || self->ticket == self->limit))
    perf_sampler_refill (self, every, tickets);
  if (self->ticket++ != self->pick)
    return FALSE;
  perf_sampler_advance (self);
  return TRUE;
}
