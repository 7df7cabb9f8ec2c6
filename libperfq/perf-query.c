/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-query-private.h"

#include "counting/perf-machine-private.h"
#include "counting/perf-report-private.h"
#include "perf-events-counters-private.h"
#include "perf-shadow-private.h"
#include "perf-sink-private.h"
#include "perf-thread-private.h"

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

static PerfQuery off = { .kind = PERF_QUERY_OFF };
static PerfQuery too_deep = { .kind = PERF_QUERY_TOO_DEEP };

/* Suspends the thread's query for the length of a public call. */
typedef struct
{
  PerfThread *thread;
  guint64 time; /* 0 if no query was being charged */
  int error_number;
} Pause;

static inline Pause
pause_thread (void)
{
  PerfThread *thread = perf_thread_get ();
  int error_number = *thread->error_number;

  return (Pause){ thread, perf_thread_suspend (thread), error_number };
}

static inline guint64
end_pause (const Pause *pause)
{
  guint64 now = pause->thread->depth > 0 ? perf_thread_resume (pause->thread) : 0;

  *pause->thread->error_number = pause->error_number;
  return now;
}

static void
recycle (PerfQuery *self)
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
    recycle (self);
}

G_GNUC_NO_INLINE static PerfDescriptorsHolder *
obtain_holder (PerfThread *thread, PerfEventsCounters *counters)
{
  g_autoptr (PerfEventSet) set = perf_events_counters_dup_live_set (counters);

  return set != NULL ? perf_pool_obtain (&thread->pool, set) : NULL;
}

static inline void
activate (PerfQuery *self,
          PerfThread *thread,
          PerfEventSet *set,
          const char *name,
          PerfQuery *parent)
{
  PerfResult *result = &self->result;

  self->kind = PERF_QUERY_ACTIVE;
  self->stop = 0;
  perf_result_reset (result, set);
  perf_result_set_name (result, name);
  result->id = perf_thread_new_query_id (thread);
  result->parent_id = 0;

  if (parent != NULL)
    {
      perf_query_hold (parent);
      self->parent = parent;
      self->gap = parent->result.set == set ? 0 : perf_shadow_find_gap (parent->result.set, set);
      self->mixed = self->gap != 0 || parent->mixed;
      result->parent_id = parent->result.id;
      result->sample_every = parent->result.sample_every;
    }
  if (G_UNLIKELY (set->machine != NULL))
    perf_machine_start (set, &result->self);
}

/* For a paused thread. @holder: (out): NULL unless the query is active */
static inline __attribute__ ((always_inline)) PerfQuery *
create (PerfThread *thread,
        PerfEventsCounters *counters,
        guint64 serial,
        const char *name,
        PerfQuery *parent,
        PerfDescriptorsHolder **holder)
{
  guint every = atomic_load_explicit (&counters->sample_every, memory_order_relaxed);
  PerfDescriptorsHolder *found;
  gboolean sampled;
  PerfQuery *self;

  if (parent != NULL && (parent->kind == PERF_QUERY_OFF || parent->ended))
    parent = NULL;
  if (G_UNLIKELY (parent != NULL &&
                  (parent->kind == PERF_QUERY_TOO_DEEP || parent->depth == PERF_MAX_DEPTH)))
    return &too_deep;

  found = perf_pool_find (&thread->pool, serial);
  if (G_UNLIKELY (found == NULL) && (found = obtain_holder (thread, counters)) == NULL)
    return &off;
  if (parent != NULL)
    sampled = parent->kind == PERF_QUERY_ACTIVE;
  else
    sampled = every == 1 || perf_sampler_next (&found->sampler, every, &found->set->tickets);

  self = perf_query_cache_take (&thread->cache);
  self->kind = PERF_QUERY_UNSAMPLED;
  self->depth = parent != NULL ? parent->depth + 1 : 1;
  self->generation = perf_fork_generation;
  self->mixed = FALSE;
  self->parent = NULL;
  self->discarded = FALSE;
  self->n_inside = 0;
  self->result.sample_every = every;
  atomic_store_explicit (&self->count, PERF_QUERY_REF + PERF_QUERY_HOLD, memory_order_relaxed);
  atomic_store_explicit (&self->ready, FALSE, memory_order_relaxed);
  atomic_store_explicit (&self->ended, FALSE, memory_order_relaxed);
  atomic_store_explicit (&self->complete, FALSE, memory_order_relaxed);

  if (sampled)
    activate (self, thread, found->set, name, parent);
  *holder = sampled ? found : NULL;
  return self;
}

G_GNUC_NO_INLINE static PerfQuery *
new_query (PerfEventsCounters *counters, guint64 serial, const char *name, PerfQuery *parent)
{
  Pause pause = pause_thread ();
  PerfDescriptorsHolder *holder = NULL;
  PerfQuery *self = create (pause.thread, counters, serial, name, parent, &holder);
  guint64 now;

  if (G_UNLIKELY (holder != NULL && holder->set->machine != NULL))
    perf_report_flush ();
  now = end_pause (&pause);
  if (holder != NULL)
    self->start = now != 0 ? now : perf_now ();
  return self;
}

/**
 * perf_query_new: (constructor)
 * @counters: the settings to count by
 * @name: (nullable): what results call it; copied, and cut at 1,024 bytes
 * @parent: (nullable): the query whose total includes this one, or %NULL for a root
 *
 * Makes a query that no thread has entered. Its wall time starts now. Use this
 * for work that is no part of whatever the thread is doing, such as each
 * request on a main loop.
 *
 * A child is sampled if its root is. If @parent has ended, or was made while
 * counting was off, the new query is a root.
 *
 * Returns: (transfer full): the query, inert if counting is off
 */
PerfQuery *
perf_query_new (PerfEventsCounters *counters, const char *name, PerfQuery *parent)
{
  guint64 serial;

  g_return_val_if_fail (counters != NULL, &off);

  serial = atomic_load_explicit (&counters->serial, memory_order_relaxed);
  return serial == 0 ? &off : new_query (counters, serial, name, parent);
}

G_GNUC_NO_INLINE static PerfQuery *
begin_query (PerfEventsCounters *counters, guint64 serial, const char *name)
{
  Pause pause = pause_thread ();
  PerfEntry *top = perf_thread_top (pause.thread);
  PerfDescriptorsHolder *holder = NULL;
  PerfQuery *self = &too_deep;
  guint64 now;

  if (G_LIKELY (pause.thread->depth < PERF_MAX_DEPTH))
    self = create (pause.thread, counters, serial, name, top != NULL ? top->query : NULL, &holder);
  if (G_LIKELY (!perf_query_is_inert (self)))
    {
      self->n_inside = 1;
      perf_thread_push (pause.thread, self, holder);
    }
  if (G_UNLIKELY (holder != NULL && holder->set->machine != NULL))
    perf_report_flush ();
  now = end_pause (&pause);
  if (holder != NULL)
    self->start = G_LIKELY (now != 0) ? now : perf_now ();
  return self;
}

/**
 * perf_query_begin: (constructor)
 * @counters: the settings to count by
 * @name: (nullable): what results call it; copied, and cut at 1,024 bytes
 *
 * Makes a child of this thread's current query, or a root if there is none,
 * and enters it.
 *
 * Returns: (transfer full): the query, inert if counting is off or 256 queries are nested
 */
PerfQuery *
perf_query_begin (PerfEventsCounters *counters, const char *name)
{
  guint64 serial;

  g_return_val_if_fail (counters != NULL, &off);

  serial = atomic_load_explicit (&counters->serial, memory_order_relaxed);
  return serial == 0 ? &off : begin_query (counters, serial, name);
}

/* Run by the one thread that found the query ended and empty. */
static inline void
finish (PerfQuery *self, const Pause *pause)
{
  PerfResult *result = &self->result;
  PerfQuery *parent = self->parent;
  guint64 now = pause->time != 0 ? pause->time : perf_now ();

  now = MAX (now, MAX (self->stop, self->start));
  result->wall_ns = now - self->start;
  result->start_ns = perf_thread_to_epoch (pause->thread, self->start, now);
  if (G_UNLIKELY (self->generation != perf_fork_generation))
    perf_result_forget_counts (result);
  else if (G_UNLIKELY (result->set->machine != NULL))
    perf_machine_stop (result->set, &result->self);
  perf_result_sum (result);

  if (parent != NULL)
    {
      perf_lock (&parent->lock);
      if (perf_query_is_open (parent))
        perf_result_add_child (&parent->result, result);
      perf_unlock (&parent->lock);
    }

  if (G_LIKELY (!self->discarded))
    {
      perf_result_settle (result);
      atomic_store_explicit (&self->ready, TRUE, memory_order_release);
      perf_sink_deliver (result->set->sink, self, pause->thread->index);
    }
}

typedef enum
{
  LEAVE,
  END,
  DISCARD,
} Departure;

G_GNUC_NO_INLINE static void
depart (PerfQuery *self, Departure how)
{
  Pause pause = pause_thread ();
  guint n_left = perf_thread_remove (pause.thread, self, how == LEAVE ? 1 : G_MAXUINT);
  gboolean completes = FALSE;

  perf_lock (&self->lock);
  if (!atomic_load_explicit (&self->complete, memory_order_relaxed))
    {
      if (how != LEAVE)
        atomic_store_explicit (&self->ended, TRUE, memory_order_relaxed);
      self->discarded |= how == DISCARD;
      self->n_inside -= n_left;
      completes = self->n_inside == 0 && atomic_load_explicit (&self->ended, memory_order_relaxed);
      atomic_store_explicit (&self->complete, completes, memory_order_relaxed);
    }
  perf_unlock (&self->lock);

  if (completes)
    {
      if (self->kind == PERF_QUERY_ACTIVE)
        finish (self, &pause);
      perf_query_release (self);
    }
  end_pause (&pause);
}

/* Whether the query may be pushed. One that may not misses this thread's work, and says so. */
static gboolean
admit (PerfQuery *self, const PerfThread *thread)
{
  gboolean admitted;

  perf_lock (&self->lock);
  admitted = !self->complete && thread->depth < PERF_MAX_DEPTH;
  if (admitted)
    self->n_inside++;
  else if (self->kind == PERF_QUERY_ACTIVE && perf_query_is_open (self))
    self->result.self.marks.lack |= self->result.set->all & ~self->result.set->machine_wide;
  perf_unlock (&self->lock);
  return admitted;
}

G_GNUC_NO_INLINE static void
enter (PerfQuery *self)
{
  Pause pause = pause_thread ();

  if (admit (self, pause.thread))
    perf_thread_push (pause.thread, self,
                      self->kind == PERF_QUERY_ACTIVE
                          ? perf_pool_obtain (&pause.thread->pool, self->result.set)
                          : NULL);
  end_pause (&pause);
}

/**
 * perf_query_enter:
 * @self: a query
 *
 * Charges this thread's work to @self, and no longer to the query that it was
 * in, until the matching [method@Query.leave]. Entering a complete query does
 * nothing. Being entered is not a reference.
 */
void
perf_query_enter (PerfQuery *self)
{
  g_return_if_fail (self != NULL);

  if (!perf_query_is_inert (self))
    enter (self);
}

/**
 * perf_query_enter_late:
 * @self: a query
 *
 * Like [method@Query.enter], for hooks that learn whose work it was only once
 * it is done. What this thread has done since it last made, entered, changed or
 * left a query goes to @self instead of the current query, provided that both
 * count the same list.
 */
void
perf_query_enter_late (PerfQuery *self)
{
  PerfThread *thread = perf_thread_self;
  PerfEntry *top = thread != NULL && thread->charging ? perf_thread_top (thread) : NULL;

  g_return_if_fail (self != NULL);

  /* The baseline belongs to the holder, so it passes to the new top by itself. */
  if (top == NULL || self->kind != PERF_QUERY_ACTIVE || top->holder->set != self->result.set ||
      top->query->mixed || self->mixed)
    perf_query_enter (self);
  else if (admit (self, thread))
    perf_thread_push (thread, self, top->holder);
}

/**
 * perf_query_leave:
 * @self: a query that this thread has entered
 *
 * Stops charging this thread's work to @self. The query stays open, so call
 * this before a callback returns to the main loop. Queries may be left in any
 * order, and leaving one that this thread is not in does nothing.
 */
void
perf_query_leave (PerfQuery *self)
{
  g_return_if_fail (self != NULL);

  if (!perf_query_is_inert (self))
    depart (self, LEAVE);
}

/**
 * perf_query_end:
 * @self: a query
 *
 * Ends @self, and leaves it as often as this thread has entered it. It is
 * complete at once, or when the last other thread leaves. Ending it again does
 * nothing.
 */
void
perf_query_end (PerfQuery *self)
{
  g_return_if_fail (self != NULL);

  if (!perf_query_is_inert (self) && !atomic_load_explicit (&self->complete, memory_order_relaxed))
    depart (self, END);
}

/**
 * perf_query_discard:
 * @self: a query
 *
 * Ends @self with no result. Its work was still done, so its parent's total includes it.
 */
void
perf_query_discard (PerfQuery *self)
{
  g_return_if_fail (self != NULL);

  if (!perf_query_is_inert (self))
    depart (self, DISCARD);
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
    perf_query_end (self);
  perf_query_release (self);
}

/**
 * perf_query_unref:
 * @self: (transfer full): a query
 *
 * Drops a reference. The last one ends the query, which makes `g_autoptr` a
 * scope. Languages that collect garbage must call [method@Query.end].
 */
void
perf_query_unref (PerfQuery *self)
{
  g_return_if_fail (self != NULL);

  if (perf_query_is_inert (self))
    return;
  if (G_LIKELY (atomic_load_explicit (&self->count, memory_order_acquire) == PERF_QUERY_REF))
    recycle (self);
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

  return top != NULL ? top->query : NULL;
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
  Pause pause;

  if (!perf_query_is_active (self))
    return;
  pause = pause_thread ();
  perf_lock (&self->lock);
  if (perf_query_is_open (self))
    perf_result_set_name (&self->result, name);
  perf_unlock (&self->lock);
  end_pause (&pause);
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
  Pause pause;

  g_return_val_if_fail (key != NULL, FALSE);

  if (!perf_query_is_active (self))
    return TRUE;
  pause = pause_thread ();
  perf_lock (&self->lock);
  stored = perf_query_is_open (self) && perf_result_set_label (&self->result, key, value);
  perf_unlock (&self->lock);
  end_pause (&pause);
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
