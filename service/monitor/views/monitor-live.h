/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_LIVE (monitor_live_get_type ())
G_DECLARE_FINAL_TYPE (MonitorLive, monitor_live, MONITOR, LIVE, MonitorView)

/* Queries as they finish. It emits ::open with a MonitorRecord. */
