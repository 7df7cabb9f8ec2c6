/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-histogram.h"
#include "monitor-record.h"

#define MONITOR_TIMELINE_SECONDS 120

typedef enum
{
  MONITOR_STAT_SUM,
  MONITOR_STAT_SELF_SUM,
  MONITOR_STAT_MEAN,
  MONITOR_STAT_P50,
  MONITOR_STAT_P95,
  MONITOR_STAT_P99,
  MONITOR_STAT_MAX,
} MonitorStat;

typedef struct
{
  guint32 time; /* seconds since 1970 */
  guint32 count;
  float mean;
  float max;
} MonitorSecond;

/* The values of one metric for one group of queries. */
typedef struct
{
  guint64 count; /* of the results that had a number */
  guint64 n_scaled;
  guint64 n_partial;
  guint64 n_missing;
  guint64 n_self;
  PerfEventStatus missing_status; /* the latest */
  PerfEventFlags flags;           /* all that were seen */
  double sum;
  double self_sum;
  double min;
  double max;
  MonitorHistogram *histogram; /* (owned) */
  MonitorSecond *timeline;     /* (owned) (nullable) a ring, from the first number on */
} MonitorSeries;

/* Ratios do not add up, and only events have self values. */
gboolean monitor_metric_has_stat (const MonitorMetric *metric, MonitorStat stat);

MonitorSeries *monitor_series_new (void);
void monitor_series_free (MonitorSeries *self);

/* @own is the self value, or NULL for a metric that has none. */
void monitor_series_add (MonitorSeries *self,
                         const MonitorValue *total,
                         const MonitorValue *own,
                         guint32 now);

/* NAN where there is no such number. This and the next accept NULL, as a series with no values. */
double monitor_series_get (const MonitorSeries *self, MonitorStat stat);

/* NULL when no number came in that second, or it is too long ago. */
const MonitorSecond *monitor_series_get_second (const MonitorSeries *self, guint32 time);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorSeries, monitor_series_free)
