/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-log.h"
#include "monitor-view.h"

#define MONITOR_TYPE_NAME (monitor_name_get_type ())
G_DECLARE_FINAL_TYPE (MonitorName, monitor_name, MONITOR, NAME, MonitorView)

/* All about one query name, live or over a period of the log. It emits ::open with a
 * MonitorRecord. */

/* With a NULL @span it is live. */
void monitor_name_show (MonitorName *self, const PqRow *key, const MonitorSpan *span);

const PqRow *monitor_name_get_key (MonitorName *self);
