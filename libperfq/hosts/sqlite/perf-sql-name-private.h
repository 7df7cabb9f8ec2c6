/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-sql-fold-private.h"

/* Whether the table has that column. */
typedef gboolean (*PerfSqlColumnFunc) (const char *table, const char *column, gpointer user_data);

/* Writes the statement's name: its SQL on one line, with no comments, and with "?" for everything
 * that is or may be a value, and with its lists folded. Returns the name's length. */
gsize perf_sql_name (const char *sql,
                     PerfSqlColumnFunc has_column,
                     gpointer user_data,
                     char name[PERF_SQL_NAME_MAX + 1]);
