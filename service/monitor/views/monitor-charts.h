/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_CHARTS (monitor_charts_get_type ())
G_DECLARE_FINAL_TYPE (MonitorCharts, monitor_charts, MONITOR, CHARTS, MonitorView)

/* A metric over time, and its distribution, for one query name or all. */

GtkDropDown *monitor_charts_get_metric_chooser (MonitorCharts *self);
void monitor_charts_show_group (MonitorCharts *self, MonitorGroup *group);
