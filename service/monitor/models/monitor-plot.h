/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-series.h"
#include "monitor-sums.h"

/* A labelled place on an axis. */
typedef struct
{
  double position; /* from 0 to 1 */
  char *label;     /* (owned) */
} MonitorTick;

typedef struct
{
  double height; /* from 0 to 1; NAN for a gap */
  char *label;   /* (owned) (nullable) what it stands for */
} MonitorPoint;

/* A chart, with nothing left to do but draw it. */
typedef struct
{
  gboolean bars;   /* or else a line */
  GArray *points;  /* (owned) MonitorPoint, evenly spaced */
  GArray *x_ticks; /* (owned) MonitorTick, as are the next two */
  GArray *y_ticks;
  GArray *markers; /* on the x axis */
  char *x_title;   /* (owned) */
  char *y_title;   /* (owned) */
  char *summary;   /* (owned) the gist, for those who cannot see it */
} MonitorPlot;

/* The count, the mean or the maximum of each whole second before @now. @series may be NULL. */
MonitorPlot *monitor_plot_new_timeline (const MonitorSeries *series,
                                        const MonitorMetric *metric,
                                        MonitorStat stat,
                                        guint32 now);

/* The same for each step of @sums, where a count is by the minute. Only wall time has a maximum. */
MonitorPlot *
monitor_plot_new_steps (const MonitorSums *sums, const MonitorMetric *metric, MonitorStat stat);

/* How many results had which value. @series must have a number. */
MonitorPlot *monitor_plot_new_distribution (const MonitorSeries *series,
                                            const MonitorMetric *metric);

void monitor_plot_free (MonitorPlot *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorPlot, monitor_plot_free)
