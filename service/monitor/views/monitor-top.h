/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_TOP (monitor_top_get_type ())
G_DECLARE_FINAL_TYPE (MonitorTop, monitor_top, MONITOR, TOP, MonitorView)

/* perfqd's statistics. It emits ::open with a PqRow. */
