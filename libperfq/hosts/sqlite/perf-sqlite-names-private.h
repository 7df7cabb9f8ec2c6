/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-sqlite-private.h"

/* The names of a connection's statements. Working one out costs more than a point lookup, so
 * they are remembered. */
typedef struct _PerfSqliteNames PerfSqliteNames;

PerfSqliteNames *perf_sqlite_names_new (const sqlite3_api_routines *api, sqlite3 *db);
void perf_sqlite_names_free (PerfSqliteNames *self);

/* sql: from sqlite3_sql(). The name is valid until the next call. */
const char *perf_sqlite_names_get (PerfSqliteNames *self, const char *sql);
