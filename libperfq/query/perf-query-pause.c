/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Work that comes in many small pieces, such as the rows of a cursor. See PerfVisit. */

#include "counting/perf-machine-private.h"
#include "query/perf-thread-private.h"

static inline void
restart_wall_time (PerfQuery *self, guint64 now)
{
  if (self->paused_at != 0 && now > self->paused_at)
    self->start += now - self->paused_at;
  self->paused_at = 0;
}

/* The query was on top at this thread's last other call, so its marker is first.
 * @query: (nullable): NULL as the visit ends */
static inline void
mark_visit (PerfThread *thread, PerfQuery *query, guint64 now)
{
  PerfMarker *marker = thread->markers;

  if (marker == NULL || marker->trail == NULL || marker->sink != thread->visit.holder->set->sink)
    return;
  perf_marker_point (marker, query);
  perf_marker_stamp (marker, now);
}

void
perf_thread_end_visits (PerfThread *self)
{
  PerfVisit visit = self->visit;

  self->visit = (PerfVisit){ NULL };
  if (visit.query != NULL)
    {
      PerfHolder *holder = visit.query->kind == PERF_QUERY_ACTIVE ? visit.holder : NULL;

      g_assert (self->depth == 0);
      perf_lock (&visit.query->lock);
      visit.query->n_inside++;
      perf_unlock (&visit.query->lock);
      perf_thread_push (self, visit.query, holder);

      /* A forked child has no meter. */
      self->charging = holder != NULL && holder->meter != NULL;
      if (self->charging)
        perf_meter_start_at (holder->meter, &holder->mark, visit.start);
    }

  if (visit.holder != NULL)
    perf_holder_release (visit.holder);
}

static inline void
add_visits_to_tally (const PerfQuery *self, PerfTally *tally)
{
  tally->time += self->visited_ns;
  PERF_FOR_EACH_BIT (i, self->visited_clocks)
    tally->values[i] += self->visited_ns;
}

void
perf_query_add_visits (PerfQuery *self)
{
  PerfResult *result = &self->result;

  add_visits_to_tally (self, &result->self);
  if (result->n_threads > 1)
    add_visits_to_tally (self, &result->threads[0].tally);
}

/* Whether this thread's next pieces of the query can be visits. */
static gboolean
can_visit (const PerfThread *thread, const PerfQuery *self)
{
  const PerfEntry *top = perf_thread_top (thread);

  return thread->depth == 1 && top->query == self && top->holder != NULL &&
         top->holder->meter != NULL && perf_meter_can_peek (top->holder->meter) && !self->mixed &&
         self->result.set->machine == NULL && self->result.first_thread_id == thread->id;
}

/* Takes the thread's only entry off its stack. FALSE if the query has ended, since leaving may
 * then complete it. */
static inline gboolean
keep_holder_for_visits (PerfThread *thread, PerfQuery *self)
{
  gboolean ended;

  perf_lock (&self->lock);
  ended = atomic_load_explicit (&self->ended, memory_order_relaxed);
  self->n_inside -= !ended;
  perf_unlock (&self->lock);
  if (ended)
    return FALSE;

  g_assert (thread->visit.holder == NULL);
  thread->visit.holder = thread->entries[--thread->depth].holder;
  self->visited_clocks = thread->visit.holder->meter->clocks;
  return TRUE;
}

G_GNUC_NO_INLINE static void
pause_entered_query (PerfQuery *self)
{
  PerfPause pause = perf_pause_begin ();

  if (self->kind == PERF_QUERY_ACTIVE && self->paused_at == 0 && perf_query_is_open (self))
    {
      self->paused_at = pause.time != 0 ? pause.time : perf_now ();
      if (G_UNLIKELY (self->result.set->machine != NULL))
        perf_machine_toggle (self->result.set, &self->result.self);
    }
  if (!can_visit (pause.thread, self) || !keep_holder_for_visits (pause.thread, self))
    perf_query_leave (self);
  perf_pause_end (&pause);
}

/**
 * perf_query_pause:
 * @self: a query that this thread has begun or resumed
 *
 * Leaves @self, and stops its wall time and its machine-wide events until
 * [method@Query.resume]. The pair is for work that comes in many small pieces,
 * such as the rows of a cursor, and costs much less than leaving and entering.
 *
 * The query may move between threads, but only one may use it at a time. Its
 * result ends when its last piece did, and starts its wall time before that.
 */
void
perf_query_pause (PerfQuery *self)
{
  PerfThread *thread = perf_thread_self;
  guint64 now;

  g_return_if_fail (self != NULL);

  if (G_LIKELY (thread != NULL && thread->visit.query == self))
    {
      if (self->kind != PERF_QUERY_ACTIVE)
        {
          thread->visit.query = NULL;
          return;
        }

      if (G_LIKELY (perf_meter_peek (thread->visit.holder->meter, &now)))
        {
          self->paused_at = MAX (now, thread->visit.start);
          self->visited_ns += self->paused_at - thread->visit.start;
          thread->visit.query = NULL;
          mark_visit (thread, NULL, now);
          return;
        }
    }

  if (!perf_query_is_inert (self))
    pause_entered_query (self);
}

static void
resume_by_entering (PerfQuery *self)
{
  PerfThread *thread = perf_thread_get ();

  if (self->kind == PERF_QUERY_UNSAMPLED && thread->depth == 0 && thread->visit.query == NULL &&
      !self->ended)
    {
      thread->visit.query = self;
      return;
    }

  if (self->kind == PERF_QUERY_ACTIVE && self->result.set->machine != NULL &&
      self->paused_at != 0 && perf_query_is_open (self))
    {
      PerfPause pause = perf_pause_begin ();

      perf_machine_toggle (self->result.set, &self->result.self);
      perf_pause_end (&pause);
    }

  perf_query_enter (self);
  if (self->kind != PERF_QUERY_ACTIVE || self->complete)
    return;

  if (thread->charging && perf_thread_top (thread)->query == self)
    restart_wall_time (self, perf_thread_top (thread)->holder->mark.time);
  else
    restart_wall_time (self, perf_now ());
}

G_GNUC_NO_INLINE static gboolean
resume_slowly (PerfQuery *self)
{
  if (perf_query_is_inert (self))
    return TRUE;

  resume_by_entering (self);
  return self->generation == perf_fork_generation &&
         (self->kind != PERF_QUERY_ACTIVE || !self->result.set->retired);
}

/**
 * perf_query_resume:
 * @self: a query that is paused
 *
 * Enters @self, and lets its wall time run again.
 *
 * Returns: %FALSE if the event list has changed, counting has been switched off
 *   or the process has forked since @self was made. It is resumed all the same.
 */
gboolean
perf_query_resume (PerfQuery *self)
{
  PerfThread *thread = perf_thread_self;
  PerfHolder *holder = thread != NULL ? thread->visit.holder : NULL;
  guint64 now;

  g_return_val_if_fail (self != NULL, FALSE);

  if (G_LIKELY (holder != NULL && thread->visit.query == NULL && self->visited_clocks != 0 &&
                holder->set == self->result.set && self->result.first_thread_id == thread->id &&
                !atomic_load_explicit (&self->ended, memory_order_relaxed) &&
                perf_meter_peek (holder->meter, &now)))
    {
      thread->visit.query = self;
      thread->visit.start = now;
      restart_wall_time (self, now);
      mark_visit (thread, self, now);
      return !atomic_load_explicit (&holder->set->retired, memory_order_relaxed);
    }

  return resume_slowly (self);
}
