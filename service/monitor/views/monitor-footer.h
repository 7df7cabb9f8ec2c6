/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_FOOTER (monitor_footer_get_type ())
G_DECLARE_FINAL_TYPE (MonitorFooter, monitor_footer, MONITOR, FOOTER, MonitorView)

/* How many results come, and how many do not. */
