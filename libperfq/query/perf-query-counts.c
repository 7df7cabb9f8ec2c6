/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The counts that an application gives to its queries. */

#include "query/perf-thread-private.h"

#define PREFIX_LENGTH (sizeof "app-" - 1)

/* @listed is in lower case. The C library's comparison may be on a page that
 * this process has yet to touch, and the query would be charged the fault. */
static inline gboolean
is_same_name (const char *listed, const char *name)
{
  for (gsize i = 0;; i++)
    {
      while (G_LIKELY (name[i] == listed[i]))
        if (listed[i++] == '\0')
          return TRUE;
      if (name[i] < 'A' || name[i] > 'Z' || name[i] - 'A' + 'a' != listed[i])
        return FALSE;
    }
}

static inline int
find_declared (const PerfEventList *list, const char *name)
{
  for (gsize i = 0; i < PREFIX_LENGTH; i++)
    if (name[i] == '\0')
      return -1;

  /* The letter after the prefix tells most names apart. Its two cases differ in one bit. */
  PERF_FOR_EACH_BIT (i, list->declared)
    {
      const char *listed = list->events[i]->name;

      if (((listed[PREFIX_LENGTH] ^ name[PREFIX_LENGTH]) & ~0x20) == 0 &&
          is_same_name (listed, name))
        return (int) i;
    }
  return -1;
}

static inline void
add_to_tally (PerfTally *tally, guint index, guint64 n)
{
  if (!g_uint64_checked_add (&tally->values[index], tally->values[index], n))
    tally->values[index] = G_MAXUINT64;
  tally->marks.have |= PERF_BIT (index);
}

/* A thread that never entered the query adds in the name of the first that did. */
static PerfTally *
find_thread_part (PerfResult *result, int thread_id)
{
  for (guint i = 1; i < result->n_threads; i++)
    if (result->threads[i].thread_id == thread_id || result->threads[i].thread_id == 0)
      return &result->threads[i].tally;
  return &result->threads[0].tally;
}

/* Gives a thread that is inside the query its place in the breakdown. Any but the
 * first may need memory, which only a thread that is not being charged may touch. */
static inline void
join_breakdown (PerfQuery *self, int thread_id)
{
  PerfResult *result = &self->result;
  PerfPause pause;

  if (result->n_threads == 0)
    perf_result_get_thread_part (result, thread_id);
  if (result->first_thread_id == thread_id ||
      (result->n_threads > 1 && find_thread_part (result, thread_id) != &result->threads[0].tally))
    return;

  /* Ending the thread's interval makes its part. */
  perf_unlock (&self->lock);
  pause = perf_pause_begin ();
  perf_pause_end (&pause);
  perf_lock (&self->lock);
}

/**
 * perf_query_wants_counts:
 * @self: a query
 *
 * Tells whether [method@Query.add_count] can do anything for @self, so that a
 * caller can skip gathering its counts. The answer never changes.
 *
 * Returns: whether @self is active, and its list has an event that the application has declared
 */
gboolean
perf_query_wants_counts (PerfQuery *self)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return self->kind == PERF_QUERY_ACTIVE && self->result.set->list->declared != 0;
}

/**
 * perf_query_add_count:
 * @self: a query
 * @name: an event given to [method@EventsCounters.declare_event]
 * @n: how many to add
 *
 * Adds to the self value of an event that the application counts. Any thread
 * may call it, inside @self or not. It does nothing if the event was not both
 * declared and listed when @self began, or once @self is complete.
 */
void
perf_query_add_count (PerfQuery *self, const char *name, guint64 n)
{
  PerfThread *thread = perf_thread_self;
  PerfResult *result;
  int index;

  g_return_if_fail (self != NULL && name != NULL);

  result = &self->result;
  if (self->kind != PERF_QUERY_ACTIVE || (index = find_declared (result->set->list, name)) < 0)
    return;

  perf_lock (&self->lock);
  if (thread != NULL && thread->charging && perf_thread_top (thread)->query == self &&
      perf_query_is_open (self))
    join_breakdown (self, thread->id);
  if (perf_query_is_open (self))
    {
      add_to_tally (&result->self, index, n);
      if (G_UNLIKELY (result->n_threads > 1))
        add_to_tally (find_thread_part (result, thread != NULL ? thread->id : 0), index, n);
    }
  perf_unlock (&self->lock);
}
