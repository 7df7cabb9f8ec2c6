/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sqlite-work-private.h"

#include "perf-sql-token-private.h"
#include <pthread.h>
#include <time.h>

#define ROWS_EVENT "app-rows"
/* A sorter's thread is given a megabyte at least. To gather that takes longer than this, and so
 * does to sort and write it. */
#define MEGABYTE_NS 50000

enum
{
  VM_STEPS,
  FULLSCAN_STEPS,
  SORTS,
  AUTOINDEXES,
};

static const struct
{
  const char *event;
  int status;
} statuses[PERF_SQLITE_N_COUNTERS] = {
  [VM_STEPS] = { "app-vm-steps", SQLITE_STMTSTATUS_VM_STEP },
  [FULLSCAN_STEPS] = { "app-fullscan-steps", SQLITE_STMTSTATUS_FULLSCAN_STEP },
  [SORTS] = { "app-sorts", SQLITE_STMTSTATUS_SORT },
  [AUTOINDEXES] = { "app-autoindexes", SQLITE_STMTSTATUS_AUTOINDEX },
};

guint perf_sqlite_n_forks;

static void
count_fork (void)
{
  perf_sqlite_n_forks++;
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  pthread_atfork (NULL, NULL, count_fork);
}

/* One that is refused is reported as unsupported, which is all that could be said here. */
void
perf_sqlite_work_declare_events (PerfEventsCounters *counters)
{
  perf_events_counters_declare_event (counters, ROWS_EVENT, NULL, NULL, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (statuses); i++)
    perf_events_counters_declare_event (counters, statuses[i].event, NULL, NULL, NULL);
}

static gint64
read_clock (clockid_t clock)
{
  struct timespec time = { 0 };

  clock_gettime (clock, &time);
  return time.tv_sec * G_GINT64_CONSTANT (1000000000) + time.tv_nsec;
}

void
perf_sqlite_work_skip (PerfSqliteWork *self, const sqlite3_api_routines *api, sqlite3_stmt *stmt)
{
  for (gsize i = 0; i < G_N_ELEMENTS (statuses); i++)
    self->last[i] = (guint) api->stmt_status (stmt, statuses[i].status, FALSE);
}

void
perf_sqlite_work_add (PerfSqliteWork *self, const sqlite3_api_routines *api, sqlite3_stmt *stmt)
{
  for (gsize i = 0; i < G_N_ELEMENTS (statuses); i++)
    {
      guint value = (guint) api->stmt_status (stmt, statuses[i].status, FALSE);

      /* A counter that has fallen from its upper half has wrapped. From lower, it was reset. */
      self->sums[i] +=
          value < self->last[i] && self->last[i] <= G_MAXINT ? value : value - self->last[i];
      self->last[i] = value;
    }
}

void
perf_sqlite_work_take_baseline (PerfSqliteWork *self,
                                const sqlite3_api_routines *api,
                                sqlite3 *db,
                                sqlite3_stmt *stmt)
{
  perf_sqlite_work_skip (self, api, stmt);
  memset (self->sums, 0, sizeof self->sums);
  self->total_changes = (guint) api->total_changes (db);

  /* A statement that has run and never sorted is spared the system calls. */
  self->own_cpu_ns = -1;
  if (self->has_workers && (self->last[SORTS] > 0 || self->last[VM_STEPS] == 0))
    {
      self->own_cpu_ns = read_clock (CLOCK_THREAD_CPUTIME_ID);
      self->others_cpu_ns = read_clock (CLOCK_PROCESS_CPUTIME_ID) - self->own_cpu_ns;
    }
}

/* sqlite3_changes() is about the last statement of the right kind that came to an end. */
static guint
count_changes (PerfSqliteWork *self,
               const sqlite3_api_routines *api,
               sqlite3 *db,
               sqlite3_stmt *stmt)
{
  PerfSqlToken first;

  if ((guint) api->total_changes (db) == self->total_changes || api->column_count (stmt) > 0)
    return 0;

  first.end = api->sql (stmt);
  do
    first = perf_sql_token_scan (first.end);
  while (perf_sql_token_is_symbol (&first, ';'));

  if (!perf_sql_token_is_keyword (&first, "INSERT REPLACE UPDATE DELETE WITH"))
    return 0;

  return (guint) api->changes (db);
}

/* SQLite does not say whether a sort was large enough for its threads. Either time can fall, when
 * the statement has moved to another thread. */
static gboolean
may_have_used_workers (const PerfSqliteWork *self)
{
  gint64 own = read_clock (CLOCK_THREAD_CPUTIME_ID);
  gint64 others = read_clock (CLOCK_PROCESS_CPUTIME_ID) - own;

  return self->own_cpu_ns < 0 || (llabs (own - self->own_cpu_ns) >= MEGABYTE_NS &&
                                  llabs (others - self->others_cpu_ns) >= MEGABYTE_NS);
}

gboolean
perf_sqlite_work_finish (PerfSqliteWork *self,
                         const sqlite3_api_routines *api,
                         sqlite3 *db,
                         sqlite3_stmt *stmt,
                         PerfQuery *query)
{
  if (self->counts)
    {
      perf_query_add_count (query, ROWS_EVENT, self->n_rows + count_changes (self, api, db, stmt));
      /* Most are 0, which a declared event is already. */
      for (gsize i = 0; i < G_N_ELEMENTS (statuses); i++)
        if (self->sums[i] != 0)
          perf_query_add_count (query, statuses[i].event, self->sums[i]);
    }

  return self->has_workers && self->sums[SORTS] > 0 && may_have_used_workers (self);
}
