/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* The table's columns and engine, as CREATE TABLE takes them after the name. */
char *ctl_clickhouse_table_define (void);

/* What keeps a table from storing our rows whole, or NULL if nothing does.
 * @description is the reply to DESCRIBE TABLE, as TabSeparated. */
char *ctl_clickhouse_table_list_differences (const char *description);
