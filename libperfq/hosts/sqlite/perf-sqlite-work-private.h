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
  guint n_forks;        /* as of its start */
  guint64 n_rows;       /* kept by the caller */

  /* These are set only if one of the flags is. */
  guint last[PERF_SQLITE_N_COUNTERS];
  guint64 sums[PERF_SQLITE_N_COUNTERS];
  guint total_changes;
  gint64 own_cpu_ns;    /* -1 if neither was read */
  gint64 others_cpu_ns; /* of the process's other threads, living or not */
} PerfSqliteWork;

/* Between this process and its first ancestor that had this library. */
extern guint perf_sqlite_n_forks __attribute__ ((visibility ("hidden")));

void perf_sqlite_work_declare_events (PerfEventsCounters *counters);

/* Whether there is anything to read. If not, only perf_sqlite_work_start() may be called. */
static inline gboolean
perf_sqlite_work_is_wanted (const PerfSqliteWork *self)
{
  return self->counts || self->has_workers;
}

void perf_sqlite_work_take_baseline (PerfSqliteWork *self,
                                     const sqlite3_api_routines *api,
                                     sqlite3 *db,
                                     sqlite3_stmt *stmt);

static inline void
perf_sqlite_work_start (PerfSqliteWork *self,
                        const sqlite3_api_routines *api,
                        sqlite3 *db,
                        sqlite3_stmt *stmt,
                        PerfQuery *query)
{
  self->counts = perf_query_wants_counts (query);
  self->has_workers =
      api->limit (db, SQLITE_LIMIT_WORKER_THREADS, -1) > 0 && perf_query_is_active (query);
  self->n_forks = perf_sqlite_n_forks;
  self->n_rows = 0;
  if (G_UNLIKELY (perf_sqlite_work_is_wanted (self)))
    perf_sqlite_work_take_baseline (self, api, db, stmt);
}

/* A run that was going on at a fork is the parent's to report, though the child ends it too. */
static inline gboolean
perf_sqlite_work_is_inherited (const PerfSqliteWork *self)
{
  return self->n_forks != perf_sqlite_n_forks;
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
