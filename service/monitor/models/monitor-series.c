/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-series.h"

MonitorSeries *
monitor_series_new (double step)
{
  MonitorSeries *self = g_new0 (MonitorSeries, 1);

  self->sums.scale = step;
  self->histogram = pq_histogram_new ();
  self->timeline = g_new0 (MonitorSecond, MONITOR_TIMELINE_SECONDS);
  return self;
}

void
monitor_series_free (MonitorSeries *self)
{
  pq_histogram_free (self->histogram);
  g_free (self->timeline);
  g_free (self);
}

static void
add_to_timeline (MonitorSeries *self, float number, guint32 now)
{
  MonitorSecond *second;

  second = &self->timeline[now % MONITOR_TIMELINE_SECONDS];
  if (second->time != now)
    *second = (MonitorSecond){ .time = now };
  second->count++;
  second->mean += (number - second->mean) / (float) second->count;
  second->max = MAX (second->max, number);
}

static guint64
count_steps (const MonitorSeries *self, double number)
{
  double steps = number / self->sums.scale + 0.5;

  return steps < 0x1p64 ? (guint64) steps : G_MAXUINT64;
}

void
monitor_series_add (MonitorSeries *self, const PqValue *total, guint32 now)
{
  double number = (double) total->number;

  /* A scale comes from another process, so it could make a number that no axis can show. */
  if (!(number >= 0 && number <= G_MAXFLOAT))
    {
      self->n_missing++;
      return;
    }

  pq_row_event_add (&self->sums, count_steps (self, number), total->status, total->flags);
  pq_histogram_add (self->histogram, count_steps (self, number));
  add_to_timeline (self, (float) number, now);
}

double
monitor_series_get (const MonitorSeries *self, MonitorStat stat)
{
  static const guint percents[] = { [MONITOR_STAT_P50] = 50,
                                    [MONITOR_STAT_P95] = 95,
                                    [MONITOR_STAT_P99] = 99,
                                    [MONITOR_STAT_MAX] = 100,
                                    [MONITOR_STAT_MIN] = 0 };

  if (self == NULL || self->sums.total.count == 0)
    return NAN;
  if (stat == MONITOR_STAT_MEAN)
    return (double) pq_row_event_aggregate (&self->sums, PQ_AGGREGATE_MEAN, FALSE);
  if (stat == MONITOR_STAT_COUNT)
    return (double) self->sums.total.count;
  return (double) pq_histogram_get_percentile (self->histogram, percents[stat]) * self->sums.scale;
}

const MonitorSecond *
monitor_series_get_second (const MonitorSeries *self, guint32 time)
{
  const MonitorSecond *second;

  if (self == NULL)
    return NULL;

  second = &self->timeline[time % MONITOR_TIMELINE_SECONDS];
  return second->time == time && second->count > 0 ? second : NULL;
}
