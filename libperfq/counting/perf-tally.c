/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-tally-private.h"

/* A sliver of an interval is mostly the kernel changing turns, and says little about the
 * rest. Below one part in this many, the rest is estimated from the whole query. */
#define MIN_COVERAGE_DIVISOR 10

/* Five seconds of a nanosecond clock, times five seconds enabled, passes 64 bits. */
static guint64
scale_count (guint64 value, guint64 numerator, guint64 denominator)
{
  unsigned __int128 scaled =
      ((unsigned __int128) value * numerator + denominator / 2) / denominator;

  return (guint64) MIN (scaled, G_MAXUINT64);
}

void
perf_tally_grow (PerfTally *self, guint n_events)
{
  g_free (self->values);
  self->values = g_malloc (n_events * (sizeof (guint64) + sizeof (PerfTimes)));
  self->times = (PerfTimes *) (self->values + n_events);
  self->capacity = n_events;
}

void
perf_tally_clear (PerfTally *self)
{
  g_free (self->values);
  *self = (PerfTally){ 0 };
}

static void
add_times (PerfTally *self, guint index, const PerfTimes *more)
{
  PerfTimes *times = &self->times[index];

  if (!(self->marks.timed & PERF_BIT (index)))
    {
      self->marks.timed |= PERF_BIT (index);
      *times = *more;
      return;
    }
  times->raw += more->raw;
  times->enabled += more->enabled;
  times->running += more->running;
  times->unseen += more->unseen;
}

void
perf_tally_add_timed (PerfTally *self, guint index, guint64 raw, guint64 enabled, guint64 running)
{
  PerfTimes times = { raw, enabled, MIN (running, enabled), 0 };

  if (times.running == 0 && enabled > 0)
    times.unseen = enabled;
  else if (times.running < enabled / MIN_COVERAGE_DIVISOR)
    {
      times.unseen = enabled - times.running;
      self->values[index] += raw;
      self->marks.have |= PERF_BIT (index);
    }
  else
    {
      self->values[index] += times.running == enabled ? raw : scale_count (raw, enabled, running);
      self->marks.have |= PERF_BIT (index);
    }
  add_times (self, index, &times);
}

void
perf_tally_add_event (PerfTally *self, guint index, const PerfTally *other, guint other_index)
{
  const PerfMarks *from = &other->marks;

  if (from->timed & PERF_BIT (other_index))
    add_times (self, index, &other->times[other_index]);
  self->values[index] += other->values[other_index];
  self->marks.have |= (from->have >> other_index & 1) << index;
  self->marks.lack |= (from->lack >> other_index & 1) << index;
  self->marks.unsupported |= (from->unsupported >> other_index & 1) << index;
  self->marks.denied |= (from->denied >> other_index & 1) << index;
  self->marks.no_descriptors |= (from->no_descriptors >> other_index & 1) << index;
  self->marks.user_only |= (from->user_only >> other_index & 1) << index;
  self->marks.stand_in |= (from->stand_in >> other_index & 1) << index;
}

void
perf_tally_add (PerfTally *self, const PerfTally *other, guint64 mask)
{
  PERF_FOR_EACH_BIT (i, other->marks.timed & mask)
    add_times (self, i, &other->times[i]);
  PERF_FOR_EACH_BIT (i, other->marks.have & mask)
    self->values[i] += other->values[i];
  perf_marks_add (&self->marks, &other->marks, mask);
  self->time += other->time;
}

void
perf_tally_settle (PerfTally *self)
{
  PERF_FOR_EACH_BIT (i, self->marks.timed & self->marks.have)
    {
      const PerfTimes *times = &self->times[i];

      if (times->unseen == 0)
        continue;
      if (times->running > 0)
        self->values[i] =
            scale_count (self->values[i], times->enabled, times->enabled - times->unseen);
      else
        {
          self->marks.have &= ~PERF_BIT (i);
          self->values[i] = 0;
        }
    }
}

PerfTimes
perf_tally_get_times (const PerfTally *self, guint index)
{
  if (self->marks.timed & PERF_BIT (index))
    return self->times[index];
  if (self->marks.have & PERF_BIT (index))
    return (PerfTimes){ self->values[index], self->time, self->time, 0 };
  return (PerfTimes){ 0 };
}

PerfEventStatus
perf_tally_get_status (const PerfTally *self, guint index)
{
  const PerfMarks *marks = &self->marks;
  guint64 bit = PERF_BIT (index);

  if (marks->have & marks->lack & bit)
    return PERF_EVENT_STATUS_PARTIAL;
  if (marks->have & marks->timed & bit && self->times[index].running < self->times[index].enabled)
    return PERF_EVENT_STATUS_SCALED;
  if (marks->have & bit)
    return PERF_EVENT_STATUS_COUNTED;
  if (marks->unsupported & bit)
    return PERF_EVENT_STATUS_UNSUPPORTED;
  if (marks->denied & bit)
    return PERF_EVENT_STATUS_DENIED;
  if (marks->no_descriptors & bit)
    return PERF_EVENT_STATUS_NO_DESCRIPTORS;
  return PERF_EVENT_STATUS_NOT_COUNTED;
}
