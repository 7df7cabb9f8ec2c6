/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "query/perf-query-private.h"

/* A thread's spare queries. They keep their buffers and their event set, so
 * that reusing one allocates nothing and touches nothing shared. */
typedef struct
{
  PerfQuery *first; /* (owned) */
  guint length;
} PerfQueryCache;

/* Enough for the usual nesting, within a thread's 32 KiB. */
#define PERF_QUERY_CACHE_LENGTH 8

PerfQuery *perf_query_cache_take_slowly (void);
/* Takes a query that nothing refers to. @self: (nullable) */
void perf_query_cache_put (PerfQueryCache *self, PerfQuery *query);
void perf_query_cache_clear (PerfQueryCache *self);

/* A zeroed or used query. */
static inline PerfQuery *
perf_query_cache_take (PerfQueryCache *self)
{
  PerfQuery *query = self->first;

  if (G_UNLIKELY (query == NULL))
    return perf_query_cache_take_slowly ();
  self->first = query->next;
  self->length--;
  return query;
}
