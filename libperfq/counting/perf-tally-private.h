/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-event-value.h"

#define PERF_BIT(index) (G_GUINT64_CONSTANT (1) << (index))

/* Runs the statement with @index set to each bit of @mask in turn. */
#define PERF_FOR_EACH_BIT(index, mask)                                                             \
  for (guint64 index##_left = (mask), index;                                                       \
       index##_left != 0 && ((index) = (guint64) __builtin_ctzll (index##_left), TRUE);            \
       index##_left &= index##_left - 1)

/* What is known of each event, a bit for each. Adding tallies ORs these. */
typedef struct
{
  guint64 have; /* counted in some interval */
  guint64 lack; /* not counted in some interval; these three say why, if any does: */
  guint64 unsupported;
  guint64 denied;
  guint64 no_descriptors;
  guint64 user_only;
  guint64 stand_in;
  guint64 timed; /* can share a PMU, so it has PerfTimes */
} PerfMarks;

typedef struct
{
  guint64 raw;
  guint64 enabled;
  guint64 running;
  guint64 unseen; /* time enabled that the value does not cover yet */
} PerfTimes;

/* The counts of one event set over some intervals. */
typedef struct
{
  PerfMarks marks;
  guint64 time;     /* time enabled and running of the events that are not timed */
  guint64 *values;  /* (owned) by event index; 0 for an event that has no number */
  PerfTimes *times; /* in the block of @values; valid for timed events only */
  guint capacity;
} PerfTally;

/* Adds the marks of the events in @mask, but for timed, which comes with the times. */
static inline void
perf_marks_add (PerfMarks *self, const PerfMarks *other, guint64 mask)
{
  self->have |= other->have & mask;
  self->lack |= other->lack & mask;
  self->unsupported |= other->unsupported & mask;
  self->denied |= other->denied & mask;
  self->no_descriptors |= other->no_descriptors & mask;
  self->user_only |= other->user_only & mask;
  self->stand_in |= other->stand_in & mask;
}

void perf_tally_grow (PerfTally *self, guint n_events);

/* Empties a zeroed or used tally, keeping its memory if that is enough. */
static inline void
perf_tally_reset (PerfTally *self, guint n_events)
{
  if (G_UNLIKELY (self->capacity < n_events))
    perf_tally_grow (self, n_events);
  self->marks = (PerfMarks){ 0 };
  self->time = 0;
  memset (self->values, 0, n_events * sizeof (guint64));
}

void perf_tally_clear (PerfTally *self);

/* Adds one interval of a timed event, scaled to its time enabled. */
void
perf_tally_add_timed (PerfTally *self, guint index, guint64 raw, guint64 enabled, guint64 running);
void perf_tally_add_event (PerfTally *self, guint index, const PerfTally *other, guint other_index);
/* Adds the events in @mask of a tally of the same set. */
void perf_tally_add (PerfTally *self, const PerfTally *other, guint64 mask);

/* Extends timed values over their unseen intervals. Nothing is added after it. */
void perf_tally_settle (PerfTally *self);

/* For settled tallies, in which marks.have is the events with a number. */
PerfEventStatus perf_tally_get_status (const PerfTally *self, guint index);
PerfTimes perf_tally_get_times (const PerfTally *self, guint index);
