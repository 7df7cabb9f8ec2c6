/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-target.h"

#include <gtk/gtk.h>

#define MONITOR_TYPE_DEAREST_LIST (monitor_dearest_list_get_type ())
G_DECLARE_FINAL_TYPE (MonitorDearestList, monitor_dearest_list, MONITOR, DEAREST_LIST, GtkBox)

/* A name's dearest queries, from the log and from the results that come. It emits ::open with a
 * MonitorRecord. */

/* Of those with that @key which started in the period, by @metric or, for a ratio, by wall time. */
void monitor_dearest_list_show (MonitorDearestList *self,
                                MonitorTarget *target,
                                const PqRow *key,
                                const MonitorMetric *metric,
                                gint64 since_ns,
                                gint64 until_ns);
