/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "base/perf-lock-private.h"
#include "bus/perf-area-private.h"
#include <signal.h>

/* How the relay sleeps, and how any process wakes it.
 *
 * One thread cannot wait for a futex and for the bus at once. So while the relay has a bus it also
 * has a datagram socket, whose abstract name is in the area, and another process makes a socket for
 * a moment to ring it. Without a bus it sleeps on a futex. */
typedef struct
{
  PerfLock lock;
  PerfDescriptor socket; /* open only in the relay's process */
  guint n_knocks_seen;
  _Atomic gint64 retry_at; /* after this process could not ring */
} PerfBell;

/* Any thread. Ends the relay's present or next wait. */
void perf_bell_ring (PerfBell *self, PerfArea *area);
void perf_bell_end_nap (PerfBell *self, PerfArea *area);

/* Any thread. Has the relay look at the area soon, which it does unasked unless it is idle. */
static inline void
perf_bell_nudge (PerfBell *self, PerfArea *area)
{
  if (G_UNLIKELY (atomic_load_explicit (&area->nap, memory_order_relaxed) != 0))
    perf_bell_end_nap (self, area);
}

/* The rest is for the relay. Opening fails with errno. */
gboolean perf_bell_open (PerfBell *self, PerfArea *area, guint n_spare);
void perf_bell_close (PerfBell *self, PerfArea *area);

/* Returns at a ring, when @fd has @events, or at that monotonic time unless it is -1. @fd is -1
 * while the bell is closed. @signals: (nullable): the thread's mask meanwhile */
void perf_bell_wait (PerfBell *self,
                     PerfArea *area,
                     int fd,
                     short events,
                     gint64 until,
                     const sigset_t *signals);
