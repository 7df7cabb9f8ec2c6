/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-series.h"

#include <math.h>

gboolean
monitor_metric_has_stat (const MonitorMetric *metric, MonitorStat stat)
{
  if (stat == MONITOR_STAT_SUM)
    return metric->kind != MONITOR_METRIC_DERIVED;
  return stat != MONITOR_STAT_SELF_SUM || metric->kind == MONITOR_METRIC_EVENT;
}

MonitorSeries *
monitor_series_new (void)
{
  MonitorSeries *self = g_new0 (MonitorSeries, 1);

  self->min = INFINITY;
  self->histogram = monitor_histogram_new ();
  return self;
}

void
monitor_series_free (MonitorSeries *self)
{
  monitor_histogram_free (self->histogram);
  g_free (self->timeline);
  g_free (self);
}

static void
add_to_timeline (MonitorSeries *self, float number, guint32 now)
{
  MonitorSecond *second;

  if (self->timeline == NULL)
    self->timeline = g_new0 (MonitorSecond, MONITOR_TIMELINE_SECONDS);

  second = &self->timeline[now % MONITOR_TIMELINE_SECONDS];
  if (second->time != now)
    *second = (MonitorSecond){ .time = now };
  second->count++;
  second->mean += (number - second->mean) / (float) second->count;
  second->max = MAX (second->max, number);
}

void
monitor_series_add (MonitorSeries *self,
                    const MonitorValue *total,
                    const MonitorValue *own,
                    guint32 now)
{
  /* A scale comes from another process, so it could make a number that no axis can show. */
  if (!(total->number >= 0 && total->number <= G_MAXFLOAT))
    {
      self->n_missing++;
      self->missing_status = MAX (total->status, PERF_EVENT_STATUS_NOT_COUNTED);
      return;
    }

  self->count++;
  self->n_scaled += total->status == PERF_EVENT_STATUS_SCALED;
  self->n_partial += total->status == PERF_EVENT_STATUS_PARTIAL;
  self->flags |= total->flags;
  self->sum += total->number;
  self->min = MIN (self->min, total->number);
  self->max = MAX (self->max, total->number);
  if (own != NULL && !isnan (own->number))
    {
      self->n_self++;
      self->self_sum += own->number;
    }
  monitor_histogram_add (self->histogram, fabs (total->number));
  add_to_timeline (self, (float) total->number, now);
}

static double
get_percentile (const MonitorSeries *self, double percent)
{
  double value = monitor_histogram_get_percentile (self->histogram, percent);

  /* With few values it is the largest, which is known exactly. */
  if ((double) self->count * (100 - percent) < 100)
    return self->max;
  return CLAMP (value, self->min, self->max);
}

double
monitor_series_get (const MonitorSeries *self, MonitorStat stat)
{
  gboolean adds_up;

  if (self == NULL || self->count == 0)
    return NAN;

  /* Queries that overlap have each counted the same work of the machine. */
  adds_up = !(self->flags & PERF_EVENT_FLAGS_MACHINE_WIDE);
  switch (stat)
    {
    case MONITOR_STAT_SUM:
      return adds_up ? self->sum : NAN;
    case MONITOR_STAT_SELF_SUM:
      return adds_up && self->n_self > 0 ? self->self_sum : NAN;
    case MONITOR_STAT_MEAN:
      return self->sum / (double) self->count;
    case MONITOR_STAT_P50:
      return get_percentile (self, 50);
    case MONITOR_STAT_P95:
      return get_percentile (self, 95);
    case MONITOR_STAT_P99:
      return get_percentile (self, 99);
    case MONITOR_STAT_MAX:
    default:
      return self->max;
    }
}

const MonitorSecond *
monitor_series_get_second (const MonitorSeries *self, guint32 time)
{
  const MonitorSecond *second;

  if (self == NULL || self->timeline == NULL)
    return NULL;

  second = &self->timeline[time % MONITOR_TIMELINE_SECONDS];
  return second->time == time && second->count > 0 ? second : NULL;
}
