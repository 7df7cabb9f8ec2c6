/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "query/perf-thread-private.h"

#include "base/perf-report-private.h"
#include "query/perf-shadow-private.h"
#include <errno.h>
#include <unistd.h>

/* How soon a step of the real-time clock shows in start times. */
#define EPOCH_OFFSET_LIFETIME_NS 100000000

_Thread_local PerfThread *perf_thread_self;

/* It walks the whole stack, so only paths that are slow anyway call it. */
static void
assert_stack_is_sound (const PerfThread *self)
{
  g_assert (self->depth <= self->capacity && self->depth <= PERF_MAX_DEPTH);
  g_assert (!self->charging || (self->depth > 0 && perf_thread_top (self)->holder != NULL));
  for (guint i = 0; i < self->depth; i++)
    {
      G_GNUC_UNUSED const PerfQuery *query = self->entries[i].query;
      G_GNUC_UNUSED const PerfHolder *holder = self->entries[i].holder;

      g_assert (!perf_query_is_inert (query));
      g_assert ((holder != NULL) == (query->kind == PERF_QUERY_ACTIVE));
      g_assert (holder == NULL || holder->set == query->result.set);
      g_assert (holder == NULL || (holder->n_users > 0 && (holder->state & PERF_HOLDER_BUSY)));
    }
}

static void
thread_exited (gpointer data)
{
  PerfThread *self = data;

  perf_thread_end_visits (self);
  assert_stack_is_sound (self);
  /* What it did inside its queries still counts. */
  while (self->depth > 0)
    perf_query_leave (perf_thread_top (self)->query);

  perf_thread_self = NULL;
  for (guint i = 0; i < self->capacity; i++)
    g_clear_pointer (&self->entries[i].shadows, g_array_unref);
  perf_pool_clear (&self->pool);
  perf_query_cache_clear (&self->cache);
  g_free (self->entries);
  g_free (self);
}

PerfThread *
perf_thread_create (void)
{
  static GPrivate destructor = G_PRIVATE_INIT (thread_exited);
  static atomic_uint n_threads;
  PerfThread *self = g_new0 (PerfThread, 1);

  self->id = gettid ();
  self->index = n_threads++;
  self->error_number = &errno;
  g_private_set (&destructor, self);
  perf_thread_self = self;
  return self;
}

guint64
perf_thread_stop_charging (PerfThread *self)
{
  PerfEntry *top = perf_thread_top (self);
  PerfQuery *query = top->query;
  PerfMeter *meter = top->holder->meter;
  const PerfMark *mark = &top->holder->mark;
  guint64 now;

  perf_meter_stop (meter, mark);
  now = meter->time;
  self->charging = FALSE;

  perf_lock (&query->lock);
  if (G_LIKELY (perf_query_is_open (query)))
    {
      PerfTally *part = perf_result_get_thread_part (&query->result, self->id);

      perf_meter_charge (meter, mark, G_MAXUINT64, &query->result.self);
      if (G_UNLIKELY (part != NULL))
        perf_meter_charge (meter, mark, G_MAXUINT64, part);
      query->start = MIN (query->start, mark->time);
      query->stop = MAX (query->stop, now);
    }
  perf_unlock (&query->lock);

  if (G_UNLIKELY (query->mixed))
    perf_shadows_stop (top->shadows);
  return now;
}

/* Opens what is due. Its messages may have a log handler run queries of its
 * own, so nothing about the stack is remembered across them. */
G_GNUC_NO_INLINE static void
open_top (PerfThread *self)
{
  PerfEntry *top = perf_thread_top (self);

  if (perf_holder_needs_open (top->holder))
    {
      assert_stack_is_sound (self);
      perf_holder_open (top->holder);
    }
  if (top->query->mixed)
    perf_shadows_open (top->shadows);
  perf_report_flush ();
}

static inline gboolean
top_is_active (const PerfThread *self)
{
  return self->depth > 0 && perf_thread_top (self)->holder != NULL;
}

guint64
perf_thread_resume (PerfThread *self)
{
  /* A second round is for counters that the first one finds stopped. */
  for (guint round = 0; round < 2 && top_is_active (self); round++)
    {
      PerfEntry *top = perf_thread_top (self);

      if (G_UNLIKELY (perf_holder_needs_open (top->holder) || top->query->mixed))
        {
          open_top (self);
          if (!top_is_active (self) || (top = perf_thread_top (self))->holder->meter == NULL)
            break;
          if (top->query->mixed)
            perf_shadows_start (top->shadows);
        }

      self->charging = TRUE;
      perf_meter_start (top->holder->meter, &top->holder->mark);
      if (G_LIKELY (!top->holder->meter->broken) || round > 0)
        return top->holder->mark.time;
      self->charging = FALSE;
    }
  return 0;
}

void
perf_thread_grow_stack (PerfThread *self)
{
  guint capacity = MAX (4, self->capacity * 2);

  g_assert (self->depth < PERF_MAX_DEPTH);
  assert_stack_is_sound (self);
  self->entries = g_renew (PerfEntry, self->entries, capacity);
  memset (self->entries + self->capacity, 0, (capacity - self->capacity) * sizeof (PerfEntry));
  self->capacity = capacity;
}

guint
perf_thread_remove_slowly (PerfThread *self, PerfQuery *query, PerfEntries which)
{
  guint max = which == PERF_ENTRIES_LATEST ? 1 : G_MAXUINT;
  guint n_removed = 0;

  for (guint i = self->depth; i-- > 0 && n_removed < max;)
    {
      PerfEntry entry = self->entries[i];

      if (entry.query != query || (entry.carried && which == PERF_ENTRIES_NOT_CARRIED))
        continue;
      if (G_UNLIKELY (query->mixed))
        perf_shadows_lift (entry.shadows);
      if (entry.holder != NULL)
        perf_holder_release (entry.holder);
      n_removed++;
      if (G_UNLIKELY (i < --self->depth))
        {
          memmove (&self->entries[i], &self->entries[i + 1], (self->depth - i) * sizeof entry);
          self->entries[self->depth] = entry;
          assert_stack_is_sound (self);
        }
    }
  return n_removed;
}

void
perf_thread_renew_epoch (PerfThread *self)
{
  guint64 before = perf_now ();
  struct timespec real;
  guint64 after;

  clock_gettime (CLOCK_REALTIME, &real);
  after = perf_now ();
  /* If the thread was kept waiting in between, the last offset is the better one. */
  if (after - before < 10000 || self->epoch_offset == 0)
    self->epoch_offset = perf_timespec_to_ns (&real) - after;
  if (after - before < 10000)
    self->epoch_offset_until = after + EPOCH_OFFSET_LIFETIME_NS;
}

/* The stack stays, for the child to leave. Its meters are gone. */
static void
adopt_in_child (void)
{
  if (perf_thread_self == NULL)
    return;
  perf_thread_self->id = gettid ();
  perf_thread_self->next_query_id = 0;
  perf_thread_self->charging = FALSE;
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  perf_fork_add_child_func (adopt_in_child);
}
