/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "query/perf-query-cache-private.h"

/* About a megabyte. */
#define DEPOT_LENGTH 1024

/* Queries that one thread begins and another frees come back by way of this. */
static PerfQueryCache depot;
static PerfLock depot_lock;

static void
free_query (PerfQuery *query)
{
  perf_result_clear (&query->result);
  g_free (query);
}

static void
push_query (PerfQueryCache *self, PerfQuery *query)
{
  query->next = self->first;
  self->first = query;
  self->length++;
}

PerfQuery *
perf_query_cache_take_slowly (void)
{
  PerfQuery *query;

  perf_lock (&depot_lock);
  query = depot.first;
  if (query != NULL)
    {
      depot.first = query->next;
      depot.length--;
    }
  perf_unlock (&depot_lock);
  return query != NULL ? query : g_new0 (PerfQuery, 1);
}

G_GNUC_NO_INLINE static void
put_in_depot (PerfQuery *query)
{
  gboolean fits;

  /* It may lie here for good, and a set keeps its sink. */
  if (query->result.set != NULL && query->result.set->retired)
    g_clear_pointer (&query->result.set, perf_event_set_unref);

  perf_lock (&depot_lock);
  fits = depot.length < DEPOT_LENGTH;
  if (fits)
    push_query (&depot, query);
  perf_unlock (&depot_lock);
  if (!fits)
    free_query (query);
}

void
perf_query_cache_put (PerfQueryCache *self, PerfQuery *query)
{
  if (G_UNLIKELY (!perf_result_is_reusable (&query->result) ||
                  query->generation != perf_fork_generation))
    free_query (query);
  else if (G_LIKELY (self != NULL && self->length < PERF_QUERY_CACHE_LENGTH))
    push_query (self, query);
  else
    put_in_depot (query);
}

void
perf_query_cache_clear (PerfQueryCache *self)
{
  while (self->first != NULL)
    free_query (perf_query_cache_take (self));
}

/* Another thread may have been changing it. */
static void
abandon_depot (void)
{
  if (depot_lock != 0)
    depot = (PerfQueryCache){ 0 };
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  perf_fork_add_child_func (abandon_depot);
}
