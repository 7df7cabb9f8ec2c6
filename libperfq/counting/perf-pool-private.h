/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-holder-private.h"

/* One thread's holders, one for each event set that it has used. */
typedef struct
{
  PerfHolder *first; /* (owned) (nullable) */
} PerfPool;

static inline PerfHolder *
perf_pool_find (const PerfPool *self, guint64 serial)
{
  PerfHolder *holder = self->first;

  while (holder != NULL && holder->serial != serial)
    holder = holder->next;
  return holder;
}

/* Finds or makes the holder for @set, which opens nothing yet. It stays in the
 * pool while it is acquired, and otherwise at least until the next call. */
PerfHolder *perf_pool_obtain (PerfPool *self, PerfEventSet *set);

/* Closes them all, as the thread exits. */
void perf_pool_clear (PerfPool *self);

/* Closes every thread's descriptors for @set: now if they are idle, and else
 * when their thread leaves the query that uses them. */
void perf_pool_retire (PerfEventSet *set);
