/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Making a query: off, unsampled or active, and under which parent. */

#include "counting/perf-machine-private.h"
#include "counting/perf-report-private.h"
#include "perf-events-counters-private.h"
#include "perf-shadow-private.h"
#include "perf-thread-private.h"

static PerfQuery off = { .kind = PERF_QUERY_OFF };
static PerfQuery too_deep = { .kind = PERF_QUERY_TOO_DEEP };

/* Nearly always a query that is never left, which would silently end all counting on its thread. */
G_GNUC_NO_INLINE static PerfQuery *
refuse_depth (void)
{
  static atomic_bool reported;

  if (!reported && !atomic_exchange (&reported, TRUE))
    {
      perf_report_queue (g_strdup_printf ("%d queries are nested, and deeper ones are not counted. "
                                          "Check that each thread leaves or ends what it enters.",
                                          PERF_MAX_DEPTH));
      perf_report_flush ();
    }
  return &too_deep;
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
    return refuse_depth ();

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

/* A thread that enters an inert child need not be inside its parent, so that work may be lost. */
G_GNUC_NO_INLINE static void
note_inert_child (PerfQuery *parent)
{
  PerfResult *result = &parent->result;

  perf_lock (&parent->lock);
  if (perf_query_is_open (parent) && !parent->ended)
    perf_result_get_children_tally (result)->marks.lack |=
        result->set->all & ~result->set->machine_wide;
  perf_unlock (&parent->lock);
}

static inline gboolean
is_counted (const PerfQuery *query)
{
  return query != NULL && query->kind == PERF_QUERY_ACTIVE;
}

G_GNUC_NO_INLINE static PerfQuery *
new_query (PerfEventsCounters *counters, guint64 serial, const char *name, PerfQuery *parent)
{
  PerfPause pause = perf_pause_begin ();
  PerfDescriptorsHolder *holder = NULL;
  PerfQuery *self =
      serial != 0 ? create (pause.thread, counters, serial, name, parent, &holder) : &off;
  guint64 now;

  if (G_UNLIKELY (perf_query_is_inert (self) && is_counted (parent)))
    note_inert_child (parent);
  if (G_UNLIKELY (holder != NULL && holder->set->machine != NULL))
    perf_report_flush ();
  now = perf_pause_end (&pause);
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
 * counting was off, the new query is a root. If the new query is inert, the
 * totals of an active @parent are partial.
 *
 * Returns: (transfer full): the query, inert if counting is off
 */
PerfQuery *
perf_query_new (PerfEventsCounters *counters, const char *name, PerfQuery *parent)
{
  guint64 serial;

  g_return_val_if_fail (counters != NULL, &off);

  serial = atomic_load_explicit (&counters->serial, memory_order_relaxed);
  return serial == 0 && !is_counted (parent) ? &off : new_query (counters, serial, name, parent);
}

G_GNUC_NO_INLINE static PerfQuery *
begin_query (PerfEventsCounters *counters, guint64 serial, const char *name)
{
  PerfPause pause = perf_pause_begin ();
  PerfEntry *top = perf_thread_top (pause.thread);
  PerfDescriptorsHolder *holder = NULL;
  PerfQuery *self;
  guint64 now;

  if (G_LIKELY (pause.thread->depth < PERF_MAX_DEPTH))
    self = create (pause.thread, counters, serial, name, top != NULL ? top->query : NULL, &holder);
  else
    self = refuse_depth ();
  if (G_LIKELY (!perf_query_is_inert (self)))
    {
      self->n_inside = 1;
      perf_thread_push (pause.thread, self, holder);
    }
  if (G_UNLIKELY (holder != NULL && holder->set->machine != NULL))
    perf_report_flush ();
  now = perf_pause_end (&pause);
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
