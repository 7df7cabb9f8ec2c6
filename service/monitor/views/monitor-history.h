/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-log.h"
#include "monitor-view.h"

#define MONITOR_TYPE_HISTORY (monitor_history_get_type ())
G_DECLARE_FINAL_TYPE (MonitorHistory, monitor_history, MONITOR, HISTORY, MonitorView)

/* A period of the query log, alone or against an earlier one. It emits ::open with a PqRow. */

const MonitorSpan *monitor_history_get_span (MonitorHistory *self);
