/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-order.h"
#include "monitor-scope.h"

/* Returns (transfer container) the scope's groups that match @search, in @order,
 * whose numeric columns are the MonitorStat of @metric. */
GPtrArray *monitor_rank_groups (const MonitorScope *scope,
                                const MonitorMetric *metric,
                                const char *search,
                                MonitorOrder order);
