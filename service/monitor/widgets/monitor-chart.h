/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-plot.h"

#include <gtk/gtk.h>

#define MONITOR_TYPE_CHART (monitor_chart_get_type ())
G_DECLARE_FINAL_TYPE (MonitorChart, monitor_chart, MONITOR, CHART, GtkWidget)

/* Takes @plot. */
void monitor_chart_set_plot (MonitorChart *self, MonitorPlot *plot);
