/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_DETAIL (monitor_detail_get_type ())
G_DECLARE_FINAL_TYPE (MonitorDetail, monitor_detail, MONITOR, DETAIL, MonitorView)

/* All about one query. */

void monitor_detail_show (MonitorDetail *self, MonitorRecord *record);
const PqResult *monitor_detail_get_result (MonitorDetail *self);
