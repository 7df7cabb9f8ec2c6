/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_TOP (monitor_top_get_type ())
G_DECLARE_FINAL_TYPE (MonitorTop, monitor_top, MONITOR, TOP, MonitorView)

/* Query names ranked by a metric. It emits ::open with a MonitorGroup. */

GtkDropDown *monitor_top_get_metric_chooser (MonitorTop *self);
