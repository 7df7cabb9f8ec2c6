/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-series.h"
#include "monitor-sums.h"

#include <gtk/gtk.h>

#define MONITOR_TYPE_CHARTS (monitor_charts_get_type ())
G_DECLARE_FINAL_TYPE (MonitorCharts, monitor_charts, MONITOR, CHARTS, GtkBox)

/* One name's metric over time. It emits ::changed when it wants to be shown again. */

/* The last two minutes, and the distribution. @series may be NULL. */
void monitor_charts_show_live (MonitorCharts *self,
                               const MonitorSeries *series,
                               const MonitorMetric *metric,
                               guint32 now);

void monitor_charts_show_steps (MonitorCharts *self,
                                const MonitorSums *sums,
                                const MonitorMetric *metric);
