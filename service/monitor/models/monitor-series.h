/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-record.h"

#define MONITOR_TIMELINE_SECONDS 120

typedef enum
{
  MONITOR_STAT_COUNT,
  MONITOR_STAT_MEAN,
  MONITOR_STAT_P50,
  MONITOR_STAT_P95,
  MONITOR_STAT_P99,
  MONITOR_STAT_MAX,
  MONITOR_STAT_MIN,
} MonitorStat;

typedef struct
{
  guint32 time; /* seconds since 1970 */
  guint32 count;
  float mean;
  float max;
} MonitorSecond;

/* The values of one metric for one query name: what a row has for an event, and the spread
 * and the timeline that charts need. A series has a step where an event has a scale. */
typedef struct
{
  PqRowEvent sums; /* without a name or a unit */
  guint64 n_missing;
  PqHistogram *histogram;  /* (owned) */
  MonitorSecond *timeline; /* (owned) a ring */
} MonitorSeries;

MonitorSeries *monitor_series_new (double step);
void monitor_series_free (MonitorSeries *self);

void monitor_series_add (MonitorSeries *self, const PqValue *total, guint32 now);

/* NAN where there is no such number. This and the next accept NULL, as a series with no values. */
double monitor_series_get (const MonitorSeries *self, MonitorStat stat);

/* NULL when no number came in that second, or it is too long ago. */
const MonitorSecond *monitor_series_get_second (const MonitorSeries *self, guint32 time);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorSeries, monitor_series_free)
