/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_NOTICE (monitor_notice_get_type ())
G_DECLARE_FINAL_TYPE (MonitorNotice, monitor_notice, MONITOR, NOTICE, MonitorView)

/* Says what stands between the user and fresh results: in place of its content, a stack of
 * views, while the visible one is empty, and above it otherwise. */
