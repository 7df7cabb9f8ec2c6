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
  perf_markers_free (self->markers);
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

static guint64
start_charging (PerfThread *self)
{
  /* A second round is for counters that the first one finds stopped. */
  for (guint round = 0; round < 2 && top_is_active (self); round++)
    {
      PerfEntry *top = perf_thread_top (self);

      if (perf_holder_needs_open (top->holder) || top->query->mixed)
        {
          open_top (self);
          if (!top_is_active (self) || (top = perf_thread_top (self))->holder->meter == NULL)
            break;
          if (top->query->mixed)
            perf_shadows_start (top->shadows);
        }

      self->charging = TRUE;
      perf_meter_start (top->holder->meter, &top->holder->mark);
      if (!top->holder->meter->broken || round > 0)
        return top->holder->mark.time;
      self->charging = FALSE;
    }
  return 0;
}

/* (nullable) Under a query of other counters, the thread is still in @sink's latest. */
static inline PerfQuery *
find_query_to_show (const PerfThread *self, const PerfSink *sink)
{
  for (guint i = self->depth; i-- > 0 && self->entries[i].holder != NULL;)
    {
      PerfQuery *query = self->entries[i].query;

      if (query->result.set->sink == sink)
        return query->generation == perf_fork_generation ? query : NULL;
    }
  return NULL;
}

static void
point_markers (PerfThread *self)
{
  PerfSink *top = top_is_active (self) ? perf_thread_top (self)->query->result.set->sink : NULL;

  if (top != NULL && (self->markers == NULL || self->markers->sink != top) &&
      G_UNLIKELY (atomic_load_explicit (&top->epoch, memory_order_relaxed) != 0))
    perf_markers_raise (&self->markers, top);

  for (PerfMarker **link = &self->markers; *link != NULL;)
    {
      PerfMarker *marker = *link;
      PerfQuery *query = find_query_to_show (self, marker->sink);

      if (!perf_marker_prepare (link, query != NULL))
        continue;
      if (marker->trail != NULL)
        perf_marker_point (marker, query);
      link = &marker->next;
    }
}

/* @time: 0 if it is not known */
static void
stamp_markers (PerfThread *self, guint64 time)
{
  for (PerfMarker *marker = self->markers; marker != NULL; marker = marker->next)
    if (marker->lacks_time)
      perf_marker_stamp (marker, G_LIKELY (time != 0) ? time : perf_now ());
}

G_GNUC_NO_INLINE static guint64
resume_slowly (PerfThread *self, guint64 suspended_at)
{
  guint64 now;

  point_markers (self);
  now = start_charging (self);
  stamp_markers (self, now != 0 ? now : suspended_at);
  return now;
}

/* The usual cases are a thread with no marker or one, and a meter that is ready. */
guint64
perf_thread_resume (PerfThread *self, guint64 suspended_at)
{
  PerfMarker *marker = self->markers;
  PerfHolder *holder = self->depth > 0 ? perf_thread_top (self)->holder : NULL;
  PerfQuery *query;
  PerfSink *sink;

  if (G_UNLIKELY (marker != NULL && (marker->next != NULL || !perf_marker_is_ready (marker))))
    return resume_slowly (self, suspended_at);
  if (holder == NULL)
    {
      if (marker != NULL && marker->id != 0)
        {
          perf_marker_point (marker, NULL);
          perf_marker_stamp (marker, G_LIKELY (suspended_at != 0) ? suspended_at : perf_now ());
        }
      return 0;
    }

  query = perf_thread_top (self)->query;
  sink = holder->set->sink;
  if (G_UNLIKELY (perf_holder_needs_open (holder) || query->mixed ||
                  query->generation != perf_fork_generation ||
                  (marker != NULL
                       ? marker->sink != sink
                       : atomic_load_explicit (&sink->epoch, memory_order_relaxed) != 0)))
    return resume_slowly (self, suspended_at);

  if (marker != NULL)
    perf_marker_point (marker, query);
  perf_meter_start (holder->meter, &holder->mark);
  if (G_UNLIKELY (holder->meter->broken))
    return resume_slowly (self, suspended_at);
  self->charging = TRUE;
  if (marker != NULL && marker->lacks_time)
    perf_marker_stamp (marker, holder->mark.time);
  return holder->mark.time;
}

void
perf_thread_mark (PerfThread *self)
{
  int error_number = errno;

  point_markers (self);
  stamp_markers (self, 0);
  errno = error_number;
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
  perf_markers_forget_in_child (perf_thread_self->markers);
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  perf_fork_add_child_func (adopt_in_child);
}
