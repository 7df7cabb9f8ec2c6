/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_SIDEBAR (monitor_sidebar_get_type ())
G_DECLARE_FINAL_TYPE (MonitorSidebar, monitor_sidebar, MONITOR, SIDEBAR, MonitorView)

/* The applications. Selecting one switches the target. */
