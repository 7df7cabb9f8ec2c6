/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-sampler-private.h"

#include "counting/perf-kernel-private.h"
#include <unistd.h>

/* Enough that threads seldom meet at the source, and few are left unused. */
#define MAX_BATCH 64

/* 2⁶⁴ ÷ the golden ratio, whose multiples fall in step with no period. */
#define GOLDEN G_GUINT64_CONSTANT (0x9e3779b97f4a7c15)

static guint64
pick_in_block (const PerfSampler *self, guint64 block)
{
  guint64 fraction = self->phase + block * GOLDEN;

  return block * self->every + (guint64) ((unsigned __int128) fraction * self->every >> 64);
}

/* GLib's generator takes a lock and repeats itself in each forked child, and a seccomp filter
 * may kill for getrandom(). */
static guint64
draw_phase (void)
{
  guint64 bits = perf_now () ^ (guint64) gettid () << 40;

  for (guint round = 0; round < 3; round++)
    bits = (bits ^ bits >> 32) * GOLDEN;
  return bits;
}

G_GNUC_NO_INLINE static void
restart_tickets (PerfTickets *tickets, guint64 key)
{
  guint64 phase = draw_phase ();

  perf_lock (&tickets->lock);
  if (tickets->key != key)
    {
      tickets->next = 0;
      tickets->phase = phase;
      tickets->key = key;
    }
  perf_unlock (&tickets->lock);
}

void
perf_sampler_advance (PerfSampler *self)
{
  guint64 block = self->ticket / self->every;

  self->pick = pick_in_block (self, block);
  if (self->pick < self->ticket)
    self->pick = pick_in_block (self, block + 1);
}

void
perf_sampler_refill (PerfSampler *self, guint every, PerfTickets *tickets)
{
  guint64 key = (guint64) perf_fork_generation << 32 | every;

  if (G_UNLIKELY (tickets->key != key))
    restart_tickets (tickets, key);
  self->phase = tickets->phase;
  self->batch = self->every == every ? MIN (self->batch * 2, MAX_BATCH) : 1;
  self->every = every;
  self->ticket = atomic_fetch_add_explicit (&tickets->next, self->batch, memory_order_relaxed);
  self->limit = self->ticket + self->batch;
  perf_sampler_advance (self);
}
