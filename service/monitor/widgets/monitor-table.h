/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-order.h"
#include "monitor-text.h"

#include <adwaita.h>

#define MONITOR_TYPE_TABLE (monitor_table_get_type ())
G_DECLARE_FINAL_TYPE (MonitorTable, monitor_table, MONITOR, TABLE, AdwBin)

/* A table for rows that are all replaced twice a second. It holds no data, and asks only for the
 * cells on screen. It emits ::activate with a row's position, and ::columns-changed. */

/* @column is an id as in MonitorOrder, and may be that of a column which is on its way out. */
typedef MonitorText (*MonitorCellFunc) (gpointer user_data, guint row, int column);

void monitor_table_set_source (MonitorTable *self,
                               const char *accessible_name,
                               MonitorCellFunc func,
                               gpointer user_data);

/* Name the columns from left to right, then update, which asks for every cell again. */
void monitor_table_want_column (MonitorTable *self, int id, const char *title);
void monitor_table_update (MonitorTable *self, guint n_rows);

/* Between those two: how many rows of the named columns fit in a fair amount of memory. */
guint monitor_table_get_max_rows (MonitorTable *self);

/* For a table in a page that scrolls: it is as high as its rows, up to about fifteen. The column
 * of names gets at least that share of the width. */
void monitor_table_fit_rows (MonitorTable *self, double name_share);

/* Then it has room for little more than a name and a number. */
gboolean monitor_table_is_narrow (MonitorTable *self);

GtkColumnView *monitor_table_get_view (MonitorTable *self);
int monitor_column_get_id (GtkColumnViewColumn *column);
