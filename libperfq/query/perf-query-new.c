/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Making a query: off, unsampled or active, and under which parent. */

#include "base/perf-family-private.h"
#include "base/perf-report-private.h"
#include "counting/perf-machine-private.h"
#include "query/perf-settings-private.h"
#include "query/perf-shadow-private.h"
#include "query/perf-thread-private.h"

/* Threads take query ids in blocks, so that they seldom meet at the source. */
#define ID_BLOCK 1024

PerfQuery perf_query_off = { .kind = PERF_QUERY_OFF };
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

G_GNUC_NO_INLINE static PerfHolder *
obtain_holder (PerfThread *thread, PerfSettings *settings)
{
  g_autoptr (PerfEventSet) set = perf_settings_dup_live_set (settings);

  return set != NULL ? perf_pool_obtain (&thread->pool, set) : NULL;
}

static inline guint64
take_query_id (PerfThread *thread)
{
  /* A block's first number is never used, which keeps 0 for "no parent". */
  if (G_UNLIKELY (thread->next_query_id % ID_BLOCK == 0))
    thread->next_query_id = perf_family_take_number () * ID_BLOCK + 1;
  return thread->next_query_id++;
}

static inline void
activate_query (PerfQuery *self,
                PerfThread *thread,
                PerfEventSet *set,
                const char *name,
                PerfQuery *parent)
{
  PerfResult *result = &self->result;

  self->kind = PERF_QUERY_ACTIVE;
  self->begun = self->stop = 0;
  perf_result_reset (result, set);
  perf_result_set_name (result, name);
  result->id = take_query_id (thread);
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
create_query (PerfThread *thread,
              PerfSettings *settings,
              guint64 serial,
              const char *name,
              PerfQuery *parent,
              PerfHolder **holder)
{
  guint every = atomic_load_explicit (&settings->sample_every, memory_order_relaxed);
  PerfHolder *found;
  gboolean sampled;
  PerfQuery *self;

  if (parent != NULL && (parent->kind == PERF_QUERY_OFF || parent->ended))
    parent = NULL;
  if (G_UNLIKELY (parent != NULL &&
                  (parent->kind == PERF_QUERY_TOO_DEEP || parent->depth == PERF_MAX_DEPTH)))
    return refuse_depth ();

  found = perf_pool_find (&thread->pool, serial);
  if (G_UNLIKELY (found == NULL) && (found = obtain_holder (thread, settings)) == NULL)
    return &perf_query_off;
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
  self->paused_at = self->visited_ns = self->visited_clocks = 0;
  self->result.sample_every = every;
  atomic_store_explicit (&self->count, PERF_QUERY_REF + PERF_QUERY_HOLD, memory_order_relaxed);
  atomic_store_explicit (&self->ready, FALSE, memory_order_relaxed);
  atomic_store_explicit (&self->ended, FALSE, memory_order_relaxed);
  atomic_store_explicit (&self->complete, FALSE, memory_order_relaxed);
  atomic_store_explicit (&self->cut_short, FALSE, memory_order_relaxed);

  if (sampled)
    activate_query (self, thread, found->set, name, parent);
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

PerfQuery *
perf_query_make (PerfSettings *settings, guint64 serial, const char *name, PerfQuery *parent)
{
  PerfPause pause = perf_pause_begin ();
  PerfHolder *holder = NULL;
  PerfQuery *self = serial != 0
                        ? create_query (pause.thread, settings, serial, name, parent, &holder)
                        : &perf_query_off;
  guint64 now;

  if (G_UNLIKELY (perf_query_is_inert (self) && perf_query_is_counted (parent)))
    note_inert_child (parent);
  if (G_UNLIKELY (holder != NULL && holder->set->machine != NULL))
    perf_report_flush ();
  now = perf_pause_end (&pause);
  if (holder != NULL)
    self->begun = self->start = now != 0 ? now : perf_now ();
  return self;
}

PerfQuery *
perf_query_make_and_enter (PerfSettings *settings, guint64 serial, const char *name)
{
  PerfPause pause = perf_pause_begin ();
  PerfEntry *top = perf_thread_top (pause.thread);
  PerfHolder *holder = NULL;
  PerfQuery *self;
  guint64 now;

  if (G_LIKELY (pause.thread->depth < PERF_MAX_DEPTH))
    self = create_query (pause.thread, settings, serial, name, top != NULL ? top->query : NULL,
                         &holder);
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
    self->begun = self->start = G_LIKELY (now != 0) ? now : perf_now ();
  return self;
}
