/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-sampler-private.h"

/* Enough that threads seldom meet at the source, and few are left unused. */
#define MAX_BATCH 64

/* Fibonacci hashing, which also makes the very first query a pick. */
static guint64
pick_in_block (guint64 block, guint every)
{
  guint64 fraction = block * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) >> 32;

  return block * every + (fraction * every >> 32);
}

void
perf_sampler_advance (PerfSampler *self)
{
  guint64 block = self->ticket / self->every;

  self->pick = pick_in_block (block, self->every);
  if (self->pick < self->ticket)
    self->pick = pick_in_block (block + 1, self->every);
}

void
perf_sampler_refill (PerfSampler *self, guint every, atomic_uint_fast64_t *tickets)
{
  self->batch = self->every == every ? MIN (self->batch * 2, MAX_BATCH) : 1;
  self->every = every;
  self->ticket = atomic_fetch_add_explicit (tickets, self->batch, memory_order_relaxed);
  self->limit = self->ticket + self->batch;
  perf_sampler_advance (self);
}
