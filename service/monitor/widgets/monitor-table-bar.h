/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-table.h"

#define MONITOR_TYPE_TABLE_BAR (monitor_table_bar_get_type ())
G_DECLARE_FINAL_TYPE (MonitorTableBar, monitor_table_bar, MONITOR, TABLE_BAR, GtkBox)

/* How the user wants a table filtered and sorted. The table's owner does it, on ::changed. */

/* Also makes the table's headers sort. @order applies while no other column is chosen. */
void monitor_table_bar_attach (MonitorTableBar *self, MonitorTable *table, MonitorOrder order);

/* For a table that is about to get other columns. It emits nothing. */
void monitor_table_bar_reset_order (MonitorTableBar *self, MonitorOrder order);

MonitorOrder monitor_table_bar_get_order (MonitorTableBar *self);
const char *monitor_table_bar_get_search (MonitorTableBar *self);
void monitor_table_bar_focus_search (MonitorTableBar *self);

/* A few words on what the table has. */
void monitor_table_bar_set_summary (MonitorTableBar *self, const char *summary);
