/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* The public header first: sqlite3ext.h turns SQLite's functions into macros. */
#include "perfq-sqlite.h"

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

#define PERF_SQLITE_APPROXIMATE "approximate"

/* What the extension knows of one connection. SQLite's lock on the connection guards it. */
typedef struct _PerfSqliteTracer PerfSqliteTracer;

PerfSqliteTracer *perf_sqlite_tracer_new (sqlite3 *db);
void perf_sqlite_tracer_free (PerfSqliteTracer *self);
sqlite3 *perf_sqlite_tracer_get_db (PerfSqliteTracer *self);

/* Takes the connection's trace hook, or takes it back from whatever replaced it. If the
 * preload library counts the connection, this only has its results logged. */
void perf_sqlite_tracer_hook (PerfSqliteTracer *self);

/* The connection's recent results, oldest first. */
GPtrArray *perf_sqlite_tracer_dup_results (PerfSqliteTracer *self);

int perf_sqlite_add_functions (sqlite3 *db);
int perf_sqlite_add_tables (PerfSqliteTracer *tracer);

/* Declares SQLite's events, and at the first call connects to perfqd. Returns the counters. */
PerfEventsCounters *perf_sqlite_start (void);

/* Returns whether the service answered in time. NULL stands for the default of either. */
gboolean perf_sqlite_connect_service (const char *bus, const char *app_name);
