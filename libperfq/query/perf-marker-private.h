/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfq-trail.h"
#include "query/perf-query-private.h"

/* Writes one thread's trail, for one connected sink. Only that thread touches it. */
struct _PerfMarker
{
  PerfSink *sink; /* (owned) which keeps the trail's address mapped */
  guint epoch;    /* the sink's, when the trail was asked for */

  /* From the sink. */
  PerfqTrail *trail; /* (nullable) */
  PerfqTrails *trails;
  guint index;
  guint64 process;

  PerfqRing ring; /* empty unless a profiler asks */
  guint64 id;
  guint64 time;
  gboolean lacks_time; /* the step to @id has yet to be stamped */
  guint64 named;
  guint n_renames;

  PerfMarker *next; /* (owned) (nullable) */
};

/* Moves @sink's marker to the front of *@list, making it if need be. */
void perf_markers_raise (PerfMarker **list, PerfSink *sink);
void perf_markers_forget_in_child (PerfMarker *list);
void perf_markers_free (PerfMarker *list);

/* Does whatever may fault or call the kernel. FALSE if the marker at *@link has been freed.
 * @is_needed: the thread is in a query of its sink */
gboolean perf_marker_prepare (PerfMarker **link, gboolean is_needed);
/* The slow part of perf_marker_point(). */
void perf_marker_write_name (PerfMarker *self, PerfQuery *query);

/* For a marker with a trail. Whether it records steps exactly if a profiler asks for them. */
static inline gboolean
perf_marker_follows_profiler (const PerfMarker *self)
{
  return (atomic_load_explicit (&self->trails->record_until, memory_order_relaxed) > self->time) ==
         (self->ring.steps != NULL);
}

/* Whether it has a trail, and needs no preparing. */
static inline gboolean
perf_marker_is_ready (const PerfMarker *self)
{
  return self->epoch == atomic_load_explicit (&self->sink->epoch, memory_order_relaxed) &&
         self->trail != NULL && perf_marker_follows_profiler (self);
}

/* For a marker with a trail. perf_marker_stamp() follows. @query: (nullable): an active one */
static inline void
perf_marker_point (PerfMarker *self, PerfQuery *query)
{
  guint64 id = query != NULL ? query->result.id : 0;

  if (query != NULL &&
      (id != self->named ||
       self->n_renames != atomic_load_explicit (&query->n_renames, memory_order_relaxed)))
    perf_marker_write_name (self, query);
  if (id == self->id)
    return;

  atomic_store_explicit (&self->trail->last.time, 0, memory_order_relaxed);
  atomic_store_explicit (&self->trail->last.id, id, memory_order_release);
  self->id = id;
  self->lacks_time = TRUE;
}

static inline void
perf_marker_record_step (PerfMarker *self)
{
  guint64 n = atomic_load_explicit (&self->trail->n_steps, memory_order_relaxed);
  PerfqStep *step = &self->ring.steps[n & (self->ring.length - 1)];

  atomic_store_explicit (&step->time, self->time, memory_order_release);
  atomic_store_explicit (&step->id, self->id, memory_order_release);
  atomic_store_explicit (&self->trail->n_steps, n + 1, memory_order_release);
}

/* For a marker that lacks a time. */
static inline void
perf_marker_stamp (PerfMarker *self, guint64 time)
{
  self->time = MAX (self->time, time);
  self->lacks_time = FALSE;
  if (atomic_load_explicit (&self->trail->start, memory_order_relaxed) == 0)
    atomic_store_explicit (&self->trail->start, time, memory_order_relaxed);
  if (G_UNLIKELY (self->ring.steps != NULL))
    perf_marker_record_step (self);
  atomic_store_explicit (&self->trail->last.time, self->time, memory_order_release);
}
