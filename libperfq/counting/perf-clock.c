/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-clock-private.h"

#include "base/perf-lock-private.h"

/* A reading of both clocks that took longer was interrupted. Under 1 µs at any usable rate. */
#define MAX_PAIR_TICKS 1000
/* The rate is measured over spans of at least this, which makes it good to 0.02%. */
#define SPAN_NS 10000000
/* It is used only while two spans in a row agree to one part in this many. One
 * that has a suspend in it does not. */
#define AGREEMENT 2000

static atomic_bool usable;
static atomic_uint scale;
static atomic_uint_fast64_t span_ends;

/* Guards the start of the span, and the scale that the span before it gave. */
static PerfLock span_lock;
static PerfClock span;

void
perf_clock_init (void)
{
  static atomic_bool looked;
  g_autofree char *source = NULL;

  if (atomic_exchange (&looked, TRUE))
    return;
  source =
      perf_kernel_read_text ("/sys/devices/system/clocksource/clocksource0/current_clocksource");
  usable = g_strcmp0 (source, "tsc\n") == 0;
}

G_GNUC_NO_INLINE static void
end_span (const PerfClock *end)
{
  perf_lock (&span_lock);
  if (end->time >= span_ends)
    {
      double rate = (double) (end->time - span.time) / (double) (end->ticks - span.ticks);
      guint32 measured = rate < 1 ? (guint32) (rate * 0x1p32) : 0;

      scale = ABS ((gint64) measured - span.scale) <= measured / AGREEMENT ? measured : 0;
      span = (PerfClock){ end->time, end->ticks, measured };
      span_ends = end->time + SPAN_NS;
    }
  perf_unlock (&span_lock);
}

guint64
perf_clock_renew (PerfClock *self)
{
  guint64 before;

  self->scale = 0;
  if (!atomic_load_explicit (&usable, memory_order_relaxed))
    return perf_now ();

  before = perf_ticks ();
  self->time = perf_now ();
  self->ticks = perf_ticks ();
  if (self->ticks - before <= MAX_PAIR_TICKS)
    {
      if (self->time >= atomic_load_explicit (&span_ends, memory_order_relaxed))
        end_span (self);
      self->scale = atomic_load_explicit (&scale, memory_order_relaxed);
    }
  return self->time;
}
