/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Threads entering and leaving a query, up to its completion. */

#include "counting/perf-machine-private.h"
#include "query/perf-settings-private.h"
#include "query/perf-thread-private.h"

G_GNUC_NO_INLINE static void
rest_thread (PerfThread *thread, const PerfEventSet *set)
{
  PerfHolder *holder = perf_pool_find (&thread->pool, set->serial);

  if (holder != NULL)
    perf_holder_rest (holder);
}

/* Run by the one thread that made the query complete. */
static inline void
finish_query (PerfQuery *self, const PerfPause *pause)
{
  PerfResult *result = &self->result;
  PerfQuery *parent = self->parent;
  guint64 now = self->paused_at != 0 ? self->paused_at : pause->time;

  if (now == 0)
    now = perf_now ();
  if (self->visited_ns != 0)
    perf_query_add_visits (self);
  now = MAX (now, MAX (self->stop, self->start));
  result->wall_ns = now - self->start;
  result->start_ns = perf_thread_to_epoch (pause->thread, self->start, now);
  if (G_UNLIKELY (self->generation != perf_fork_generation))
    perf_result_forget_counts (result);
  else if (G_UNLIKELY (result->set->machine != NULL))
    perf_machine_stop (result->set, &result->self, self->paused_at != 0);
  if (result->total != &result->self)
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
      PerfSink *sink = result->set->sink;

      perf_result_settle (result);
      result->is_sent = sink->is_connected (sink);
      atomic_store_explicit (&self->ready, TRUE, memory_order_release);
      sink->deliver (sink, self, pause->thread->index);
    }
  if (result->sample_every > 1 && parent == NULL)
    rest_thread (pause->thread, result->set);
}

typedef enum
{
  LEAVE,
  END,
  END_NOW,
  DISCARD,
} Departure;

/* With the query's lock. */
static void
note_missed_work (PerfQuery *self)
{
  if (self->kind == PERF_QUERY_ACTIVE && perf_query_is_open (self))
    self->result.self.marks.lack |= self->result.set->all & ~self->result.set->machine_wide;
}

G_GNUC_NO_INLINE static void
depart_query (PerfQuery *self, PerfEntries which, Departure how)
{
  PerfPause pause = perf_pause_begin ();
  guint n_left = perf_thread_remove (pause.thread, self, which);
  gboolean completes = FALSE;
  gboolean releases = FALSE;

  perf_lock (&self->lock);
  if (!atomic_load_explicit (&self->complete, memory_order_relaxed))
    {
      if (how != LEAVE)
        atomic_store_explicit (&self->ended, TRUE, memory_order_relaxed);
      self->discarded |= how == DISCARD;
      self->n_inside -= n_left;
      releases = self->n_inside == 0 && atomic_load_explicit (&self->ended, memory_order_relaxed);
      completes = releases || how == END_NOW;
      if (G_UNLIKELY (completes && !releases))
        {
          note_missed_work (self);
          self->cut_short = TRUE;
        }
      atomic_store_explicit (&self->complete, completes, memory_order_relaxed);
    }
  else if (G_UNLIKELY (self->cut_short))
    {
      self->n_inside -= n_left;
      releases = self->n_inside == 0;
      self->cut_short = !releases;
    }
  perf_unlock (&self->lock);

  if (completes && self->kind == PERF_QUERY_ACTIVE)
    finish_query (self, &pause);
  if (releases)
    perf_query_release (self);
  perf_pause_end (&pause);
}

/* Whether the query may be pushed. One that may not misses this thread's work, and says so. */
static gboolean
admit_thread (PerfQuery *self, const PerfThread *thread)
{
  gboolean admitted;

  perf_lock (&self->lock);
  admitted = !self->complete && thread->depth < PERF_MAX_DEPTH;
  if (admitted)
    self->n_inside++;
  else
    note_missed_work (self);
  perf_unlock (&self->lock);
  return admitted;
}

G_GNUC_NO_INLINE static void
enter_query (PerfQuery *self, gboolean carried)
{
  PerfPause pause = perf_pause_begin ();

  if (admit_thread (self, pause.thread))
    {
      perf_thread_push (pause.thread, self,
                        self->kind == PERF_QUERY_ACTIVE
                            ? perf_pool_obtain (&pause.thread->pool, self->result.set)
                            : NULL);
      perf_thread_top (pause.thread)->carried = carried;
    }
  perf_pause_end (&pause);
}

void
perf_query_enter_carried (PerfQuery *self)
{
  if (!perf_query_is_inert (self))
    enter_query (self, TRUE);
}

void
perf_query_let_go (PerfQuery *self)
{
  if (G_LIKELY (self->n_carriers == 0))
    perf_query_end (self);
  else
    depart_query (self, PERF_ENTRIES_NOT_CARRIED, LEAVE);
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
    enter_query (self, FALSE);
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
  PerfEntry *top;

  g_return_if_fail (self != NULL);

  if (thread != NULL)
    perf_thread_end_visits (thread);
  top = thread != NULL && thread->charging ? perf_thread_top (thread) : NULL;

  /* The baseline belongs to the holder, so it passes to the new top by itself. */
  if (top == NULL || self->kind != PERF_QUERY_ACTIVE || top->holder->set != self->result.set ||
      top->query->mixed || self->mixed)
    perf_query_enter (self);
  else if (admit_thread (self, thread))
    {
      perf_thread_push (thread, self, top->holder);
      perf_thread_mark (thread);
    }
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
    depart_query (self, PERF_ENTRIES_LATEST, LEAVE);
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

  if (!perf_query_is_inert (self) && (!self->complete || self->cut_short))
    depart_query (self, PERF_ENTRIES_ALL, END);
}

/**
 * perf_query_end_now:
 * @self: a query
 *
 * Like [method@Query.end], but @self is complete at once. If other threads are
 * inside, what they have done since they last made, entered, changed or left a
 * query is missed, and the counts are partial. They must still leave.
 */
void
perf_query_end_now (PerfQuery *self)
{
  g_return_if_fail (self != NULL);

  if (!perf_query_is_inert (self))
    depart_query (self, PERF_ENTRIES_ALL, END_NOW);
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
    depart_query (self, PERF_ENTRIES_ALL, DISCARD);
}
