/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-sqlite-private.h"

#define PERF_SQLITE_N_COUNTERS 4

/* What one run of a statement did, by SQLite's own counters. They belong to the host, so they are
 * only ever read. */
typedef struct
{
  gboolean counts;      /* the query lists some of the “sqlite” preset */
  gboolean has_workers; /* the connection's sorter may use threads */
  guint64 n_rows;       /* kept by the caller */

  /* These are set only if one of the flags is. */
  guint last[PERF_SQLITE_N_COUNTERS];
  guint64 sums[PERF_SQLITE_N_COUNTERS];
  guint total_changes;
  gint64 others_cpu_ns; /* -1 if it was not read */
} PerfSqliteWork;

void perf_sqlite_work_declare_events (PerfEventsCounters *counters);

void perf_sqlite_work_start (PerfSqliteWork *self,
                             const sqlite3_api_routines *api,
                             sqlite3 *db,
                             sqlite3_stmt *stmt,
                             PerfQuery *query);

/* Whether the three functions below have anything to do, and so may be called. */
static inline gboolean
perf_sqlite_work_is_wanted (const PerfSqliteWork *self)
{
  return self->counts || self->has_workers;
}

/* Both read the counters. The second ignores what has happened to them since the last reading. */
void
perf_sqlite_work_add (PerfSqliteWork *self, const sqlite3_api_routines *api, sqlite3_stmt *stmt);
void
perf_sqlite_work_skip (PerfSqliteWork *self, const sqlite3_api_routines *api, sqlite3_stmt *stmt);

/* Gives the query its counts. Returns whether the sorter's threads may have done part of it. */
gboolean perf_sqlite_work_finish (PerfSqliteWork *self,
                                  const sqlite3_api_routines *api,
                                  sqlite3 *db,
                                  sqlite3_stmt *stmt,
                                  PerfQuery *query);
