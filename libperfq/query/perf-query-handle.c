/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* References to a query and to its result, and what their holder may ask or set. */

#include "query/perf-thread-private.h"

/**
 * PerfQuery:
 *
 * A unit of work being measured: an SQL statement, a request, a task.
 *
 * A thread's work is charged to the query that it entered last. Any number of
 * threads may enter a query, at once or in turn. Once it has ended and the last
 * of them has left, it is complete and has a [struct@Result].
 *
 * While counting is off, callers get a shared inert query that every function
 * accepts, so they need no checks of their own. No function here changes
 * `errno`, and none may be called from a signal handler.
 */

G_DEFINE_BOXED_TYPE (PerfQuery, perf_query, perf_query_ref, perf_query_unref)

static void
recycle_query (PerfQuery *self)
{
  PerfQueryCache *cache = perf_thread_self != NULL ? &perf_thread_self->cache : NULL;

  do
    {
      PerfQuery *parent = self->parent;

      perf_query_cache_put (cache, self);
      self = parent;
    }
  while (self != NULL && atomic_fetch_sub (&self->count, PERF_QUERY_HOLD) == PERF_QUERY_HOLD);
}

void
perf_query_release (PerfQuery *self)
{
  if (atomic_fetch_sub (&self->count, PERF_QUERY_HOLD) == PERF_QUERY_HOLD)
    recycle_query (self);
}

/**
 * perf_query_ref:
 * @self: a query
 *
 * Returns: (transfer full): @self
 */
PerfQuery *
perf_query_ref (PerfQuery *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  if (!perf_query_is_inert (self))
    atomic_fetch_add_explicit (&self->count, PERF_QUERY_REF, memory_order_relaxed);
  return self;
}

G_GNUC_NO_INLINE static void
unref_shared (PerfQuery *self)
{
  /* The reference becomes a hold, so that the query outlives its own end. */
  if ((guint32) atomic_fetch_add (&self->count, PERF_QUERY_HOLD - PERF_QUERY_REF) == PERF_QUERY_REF)
    perf_query_let_go (self);
  perf_query_release (self);
}

void
perf_query_add_carrier (PerfQuery *self)
{
  if (perf_query_is_inert (self))
    return;
  perf_query_hold (self);
  self->n_carriers++;
}

/* This and perf_query_let_go() each change their own count and then look at the
 * other's, so at least one of them finds both at zero. */
void
perf_query_remove_carrier (PerfQuery *self)
{
  if (perf_query_is_inert (self))
    return;
  if (--self->n_carriers == 0 && (guint32) self->count == 0)
    perf_query_end (self);
  perf_query_release (self);
}

/**
 * perf_query_unref:
 * @self: (transfer full): a query
 *
 * Drops a reference. The last one ends the query, which makes `g_autoptr` a
 * scope. If a helper such as `perf_query_run_in_thread()` still has work for the
 * query, this thread leaves it, and it ends after that work.
 *
 * Languages that collect garbage must call [method@Query.end].
 */
void
perf_query_unref (PerfQuery *self)
{
  g_return_if_fail (self != NULL);

  if (perf_query_is_inert (self))
    return;
  if (G_LIKELY (atomic_load_explicit (&self->count, memory_order_acquire) == PERF_QUERY_REF))
    recycle_query (self);
  else
    unref_shared (self);
}

/**
 * perf_query_get_current:
 *
 * Gets the query that this thread's work is being charged to. It is valid
 * until the thread leaves it. Inert queries are never current.
 *
 * Returns: (transfer none) (nullable): the query, or %NULL if there is none
 */
PerfQuery *
perf_query_get_current (void)
{
  PerfEntry *top = perf_thread_self != NULL ? perf_thread_top (perf_thread_self) : NULL;

  if (top != NULL)
    return top->query;
  return perf_thread_self != NULL ? perf_thread_self->visit.query : NULL;
}

/**
 * perf_query_is_active:
 * @self: a query
 *
 * Tells whether @self is counted, so that a caller can skip building a name.
 *
 * Returns: %FALSE if it is inert or was not sampled
 */
gboolean
perf_query_is_active (PerfQuery *self)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return self->kind == PERF_QUERY_ACTIVE;
}

/**
 * perf_query_get_id:
 * @self: a query
 *
 * Gets the id that its result will have, for the application's own logs.
 *
 * Returns: a number unique in this process, or 0 if @self is not active
 */
guint64
perf_query_get_id (PerfQuery *self)
{
  return perf_query_is_active (self) ? self->result.id : 0;
}

/**
 * perf_query_set_name:
 * @self: a query
 * @name: (nullable): what results call it; copied, and cut at 1,024 bytes
 *
 * Renames a query, unless it is complete.
 */
void
perf_query_set_name (PerfQuery *self, const char *name)
{
  PerfPause pause;

  if (!perf_query_is_active (self))
    return;
  pause = perf_pause_begin ();
  perf_lock (&self->lock);
  if (perf_query_is_open (self))
    perf_result_set_name (&self->result, name);
  atomic_store_explicit (&self->n_renames, self->n_renames + 1, memory_order_relaxed);
  perf_unlock (&self->lock);
  perf_pause_end (&pause);
}

/**
 * perf_query_set_label:
 * @self: a query
 * @key: the label's name
 * @value: (nullable): its text, or %NULL to remove it
 *
 * Sets one of up to 16 labels, which travel with the result. Statistics go by
 * name alone, so what differs between runs of a query belongs here. Both texts
 * are cut at 1,024 bytes and repaired to UTF-8.
 *
 * Returns: %FALSE if @self is active, and is complete or has 16 other labels
 */
gboolean
perf_query_set_label (PerfQuery *self, const char *key, const char *value)
{
  gboolean stored;
  PerfPause pause;

  g_return_val_if_fail (key != NULL, FALSE);

  if (!perf_query_is_active (self))
    return TRUE;
  pause = perf_pause_begin ();
  perf_lock (&self->lock);
  stored = perf_query_is_open (self) && perf_result_set_label (&self->result, key, value);
  perf_unlock (&self->lock);
  perf_pause_end (&pause);
  return stored;
}

/**
 * perf_query_get_result:
 * @self: a query
 *
 * Returns: (transfer none) (nullable): the result; %NULL until @self is
 *   complete, and for good if it is not active or was discarded
 */
PerfResult *
perf_query_get_result (PerfQuery *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return atomic_load_explicit (&self->ready, memory_order_acquire) ? &self->result : NULL;
}

/**
 * perf_result_ref:
 * @self: a result
 *
 * Returns: (transfer full): @self, which now outlives its query
 */
PerfResult *
perf_result_ref (PerfResult *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  perf_query_hold ((PerfQuery *) self);
  return self;
}

/**
 * perf_result_unref:
 * @self: (transfer full): a result
 *
 * Drops a reference.
 */
void
perf_result_unref (PerfResult *self)
{
  g_return_if_fail (self != NULL);

  perf_query_release ((PerfQuery *) self);
}
