/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-kernel-private.h"

/* The monotonic clock for the millisecond after a real reading of it.
 *
 * clock_gettime() waits for all earlier instructions, and two calls were half
 * the cost of a query. Where the kernel itself keeps time by the time-stamp
 * counter, this extends the reading by that counter instead, which waits for
 * nothing. It is off by under 2 µs. */
typedef struct
{
  guint64 time;
  guint64 ticks;
  guint32 scale; /* nanoseconds per 2³² ticks; 0 to ask the kernel */
} PerfClock;

/* Finds out whether the counter may be used. Reads a file, so not for a query's path. */
void perf_clock_init (void);

/* Takes a real reading, and returns it. */
guint64 perf_clock_renew (PerfClock *self);

static inline guint64
perf_ticks (void)
{
#ifdef __x86_64__
  return __builtin_ia32_rdtsc ();
#else
  return 0;
#endif
}

/* Long after the reading it gives too early a time, but one that is well past that millisecond. */
static inline guint64
perf_clock_read (const PerfClock *self)
{
  guint64 ticks;

  if (G_UNLIKELY (self->scale == 0))
    return perf_now ();
  ticks = perf_ticks () - self->ticks;
  return self->time + (MIN (ticks, G_MAXUINT32) * self->scale >> 32);
}
