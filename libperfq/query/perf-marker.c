/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "query/perf-marker-private.h"

#include "base/perf-memory-private.h"
#include "counting/perf-kernel-private.h"
#include <sys/mman.h>
#include <unistd.h>

G_STATIC_ASSERT (PERF_MAX_NAME_BYTES <= PERFQ_TRAIL_NAME_BYTES);

/* No sink's epoch is this. */
#define UNCLAIMED G_MAXUINT

static void
drop_trail (PerfMarker *self)
{
  *self = (PerfMarker){ self->sink, UNCLAIMED, .next = self->next };
}

void
perf_markers_raise (PerfMarker **list, PerfSink *sink)
{
  PerfMarker **link = list;
  PerfMarker *self;

  while (*link != NULL && (*link)->sink != sink)
    link = &(*link)->next;
  if ((self = *link) != NULL)
    *link = self->next;
  else if ((self = g_try_new (PerfMarker, 1)) != NULL)
    *self = (PerfMarker){ perf_sink_ref (sink), UNCLAIMED };
  else
    return;
  self->next = *list;
  *list = self;
}

void
perf_markers_forget_in_child (PerfMarker *list)
{
  for (; list != NULL; list = list->next)
    drop_trail (list);
}

static void
free_marker (PerfMarker **link)
{
  PerfMarker *self = *link;

  *link = self->next;
  perf_sink_unref (self->sink);
  g_free (self);
}

void
perf_markers_free (PerfMarker *list)
{
  while (list != NULL)
    {
      if (list->trail != NULL && list->epoch == list->sink->epoch)
        atomic_compare_exchange_strong (&list->trails->owners[list->index].process, &list->process,
                                        0);
      free_marker (&list);
    }
}

static void
stop_recording (PerfMarker *self)
{
  PerfqRing ring = perfq_trails_get_ring (self->trails, self->index);
  gsize size = ring.length * sizeof (PerfqStep);

  self->trail->first_step = PERFQ_NO_STEP;
  self->ring = (PerfqRing){ NULL };
  if (size >= (gsize) getpagesize ())
    madvise (ring.steps, size, MADV_REMOVE);
}

static gboolean
renew_marker (PerfMarker **link, gboolean is_needed)
{
  PerfMarker *self = *link;
  guint epoch = self->sink->epoch;

  if (epoch == 0 || !is_needed)
    {
      free_marker (link);
      return FALSE;
    }

  drop_trail (self);
  self->epoch = epoch;
  self->time = perf_now ();
  self->sink->claim_trail (self->sink, self);
  if (self->trail == NULL)
    return TRUE;

  self->trail->version &= ~1u;
  self->trail->last.id = 0;
  self->trail->last.time = self->time;
  /* Its last owner may have ended while it was recording. */
  if (self->trail->n_steps > self->trail->first_step && self->trails->record_until < self->time)
    stop_recording (self);
  self->trail->first_step = PERFQ_NO_STEP;
  return TRUE;
}

static void
follow_profiler (PerfMarker *self)
{
  PerfqRing ring = perfq_trails_get_ring (self->trails, self->index);
  guint64 first = self->trail->n_steps;

  if (self->ring.steps != NULL)
    stop_recording (self);
  else if (ring.steps != NULL && self->trails->record_until > perf_now () &&
           perf_memory_populate (ring.steps, ring.length * sizeof (PerfqStep)))
    {
      /* The samples so far belong to the query that the thread is about to leave. */
      self->ring = ring;
      perf_marker_record_step (self);
      self->trail->first_step = first;
    }
}

gboolean
perf_marker_prepare (PerfMarker **link, gboolean is_needed)
{
  PerfMarker *self = *link;

  if (self->epoch != self->sink->epoch && !renew_marker (link, is_needed))
    return FALSE;
  if (self->trail != NULL && !perf_marker_follows_profiler (self))
    follow_profiler (self);
  return TRUE;
}

void
perf_marker_write_name (PerfMarker *self, PerfQuery *query)
{
  PerfqTrail *trail = self->trail;
  const PerfText *name = &query->result.name;
  guint version = atomic_load_explicit (&trail->version, memory_order_relaxed);
  /* Until it has begun, no other thread can rename it. */
  gboolean is_shared = query->begun != 0;

  atomic_store_explicit (&trail->version, version + 1, memory_order_relaxed);
  atomic_thread_fence (memory_order_release);
  trail->named = self->named = query->result.id;
  atomic_store_explicit (&trail->start, query->begun, memory_order_relaxed);

  if (is_shared)
    perf_lock (&query->lock);
  self->n_renames = atomic_load_explicit (&query->n_renames, memory_order_relaxed);
  trail->name_length = name->length;
  memcpy (trail->name, name->data, name->length);
  if (is_shared)
    perf_unlock (&query->lock);
  atomic_store_explicit (&trail->version, version + 2, memory_order_release);
}
