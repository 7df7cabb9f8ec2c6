/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-sqlite-private.h"

/* One run of a statement, as a query on the thread that steps it.
 *
 * SQLite says when a run starts, yields a row and ends, but not when the caller steps it again.
 * So the run that was heard from last stays entered between its steps, and the others wait. */
typedef struct _PerfSqliteRun PerfSqliteRun;

PerfSqliteRun *perf_sqlite_run_begin (PerfEventsCounters *counters, const char *name);

/* Control goes back to the caller, who may step the statement again, on any thread. Returns the
 * run to use from now on. */
PerfSqliteRun *perf_sqlite_run_yield (PerfSqliteRun *self);

PerfQuery *perf_sqlite_run_get_query (PerfSqliteRun *self);

/* Both free the run. The first returns a reference to its query, which is labelled with doubt
 * unless that is NULL or the run has a graver one of its own. */
PerfQuery *perf_sqlite_run_end (PerfSqliteRun *self, const char *doubt);
void perf_sqlite_run_discard (PerfSqliteRun *self);
