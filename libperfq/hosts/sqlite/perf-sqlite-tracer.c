/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sql-token-private.h"
#include "perf-sqlite-names-private.h"
#include "perf-sqlite-run-private.h"
#include "perf-sqlite-stepper-private.h"
#include "perf-sqlite-work-private.h"

#pragma weak perfq_private_preload_watch

#define LOG_ROWS 1000
/* A guess, which only speed depends on. */
#define QUERY_BYTES 512
#define CACHE_LINE_BYTES 64
/* Init, Goto, Expire and Halt. */
#define SHORTEST_PRAGMA_STEPS 4
/* The caller's share of a statement is small if it is at most one part in this many. */
#define SMALL_SHARE 20
/* A run of fewer steps than this is short enough for two more readings of the clock to show. */
#define SHORT_RUN_STEPS 64

/* A statement between its first step and its end. */
typedef struct _Statement Statement;
struct _Statement
{
  Statement *next;
  sqlite3_stmt *stmt;   /* only compared: it may be finalized without a word while retrying */
  PerfSqliteRun *run;   /* (owned) NULL when counting was off */
  guint steps_at_start; /* of SQLite's virtual machine */
  gboolean has_worked;  /* it has yielded a row or run another statement */
  gboolean retrying;

  /* These are set only if there is a run. */
  guint64 started_at; /* by read_ticks(); 0 if it is not timed */
  guint64 first_row_at;
  PerfSqliteWork work;
};

struct _PerfSqliteTracer
{
  sqlite3 *db;
  PerfEventsCounters *counters;
  PerfSqliteNames *names; /* (owned) */
  Statement *open;        /* (owned) the newest first */
  Statement *spare;       /* (owned) (nullable) saves an allocation for each statement */

  /* (owned) A ring of queries, not of results: one that has moved between threads has no result
   * until the first thread has left it. */
  PerfQuery *log[LOG_ROWS];
  guint log_next;
};

/* The oldest query has long left the processor's cache when it is released and used again, and
 * waiting for it would add half to the extension's cost. */
static inline __attribute__ ((always_inline)) void
prefetch_query (const PerfQuery *query)
{
  for (gsize offset = 0; query != NULL && offset < QUERY_BYTES; offset += CACHE_LINE_BYTES)
    __builtin_prefetch ((const char *) query + offset, 1);
}

/* A time in any unit, as cheaply as it can be had. */
static inline guint64
read_ticks (void)
{
#ifdef __x86_64__
  return __builtin_ia32_rdtsc ();
#else
  return (guint64) g_get_monotonic_time ();
#endif
}

static void
log_query (void *tracer, void *query)
{
  PerfSqliteTracer *self = tracer;

  if (perf_query_is_active (query))
    {
      PerfQuery *oldest = self->log[self->log_next];

      self->log[self->log_next] = query;
      self->log_next = self->log_next + 1 < LOG_ROWS ? self->log_next + 1 : 0;
      query = oldest;
      prefetch_query (self->log[self->log_next]);
    }

  if (query != NULL)
    perf_query_unref (query);
}

static Statement **
find_statement (PerfSqliteTracer *self, sqlite3_stmt *stmt)
{
  Statement **link = &self->open;

  while (*link != NULL && (*link)->stmt != stmt)
    link = &(*link)->next;

  return link;
}

static void
forget_statement (PerfSqliteTracer *self, Statement **link)
{
  Statement *statement = *link;

  g_clear_pointer (&statement->run, perf_sqlite_run_discard);
  *link = statement->next;
  if (self->spare == NULL)
    self->spare = statement;
  else
    g_free (statement);
}

static guint
count_steps (sqlite3_stmt *stmt)
{
  return (guint) sqlite3_stmt_status (stmt, SQLITE_STMTSTATUS_VM_STEP, FALSE);
}

static gboolean
is_known_to_be_short (const Statement *statement)
{
  guint64 n_runs = (guint) sqlite3_stmt_status (statement->stmt, SQLITE_STMTSTATUS_RUN, FALSE);

  return statement->steps_at_start != 0 && statement->steps_at_start < n_runs * SHORT_RUN_STEPS;
}

/* A retry comes within the same step, so one that is still awaited has failed to compile. */
static void
forget_failed_retries (PerfSqliteTracer *self)
{
  for (Statement **link = &self->open; *link != NULL;)
    {
      if ((*link)->retrying)
        forget_statement (self, link);
      else
        link = &(*link)->next;
    }
}

static void
on_start (PerfSqliteTracer *self, sqlite3_stmt *stmt, const char *text)
{
  Statement *statement;

  /* A trigger, or a statement run by another one: part of the outer statement. Its text is a
   * comment, which a user's SQL can begin with too, so only the address tells. */
  if (text != sqlite3_sql (stmt))
    {
      if (self->open != NULL)
        self->open->has_worked = TRUE;
      return;
    }

  /* A foreign key's action announces its statement again. */
  forget_failed_retries (self);
  if (*find_statement (self, stmt) != NULL)
    return;

  statement = self->spare != NULL ? g_steal_pointer (&self->spare) : g_new (Statement, 1);
  statement->stmt = stmt;
  statement->run = NULL;
  statement->steps_at_start = count_steps (stmt);
  statement->has_worked = statement->retrying = FALSE;

  if (perf_events_counters_get_enabled (self->counters))
    {
      statement->run =
          perf_sqlite_run_begin (self->counters, perf_sqlite_names_get (self->names, text));
      statement->started_at = is_known_to_be_short (statement) ? 0 : read_ticks ();
      perf_sqlite_work_start (&statement->work, sqlite3_api, self->db, stmt,
                              perf_sqlite_run_get_query (statement->run));
    }

  statement->next = self->open;
  self->open = statement;
}

static void
on_row (PerfSqliteTracer *self, sqlite3_stmt *stmt)
{
  Statement *statement = *find_statement (self, stmt);

  if (statement == NULL)
    return;

  statement->has_worked = TRUE;
  statement->retrying = FALSE;
  if (statement->run == NULL)
    return;

  if (statement->work.n_rows++ == 0 && statement->started_at != 0)
    statement->first_row_at = read_ticks ();
  statement->run = perf_sqlite_run_yield (statement->run);
}

/* Whether the statement stopped because another connection changed the schema. SQLite then
 * compiles it anew and runs it with no second start. The hook is not told the outcome, but such a
 * statement has expired having done nothing but open a transaction on each database. */
static gboolean
will_be_retried (PerfSqliteTracer *self, const Statement *statement, sqlite3_stmt *stmt)
{
  guint steps;
  guint n_databases = 0;
  PerfSqlToken first;

  if (statement->has_worked || (sqlite3_api->expired != NULL && !sqlite3_api->expired (stmt)))
    return FALSE;

  /* ROLLBACK, DETACH and most pragmas are as short, and expire themselves. */
  if (sqlite3_stmt_readonly (stmt) && sqlite3_column_count (stmt) == 0)
    return FALSE;

  /* So does VACUUM, whose work is hidden from the hook. */
  first = perf_sql_token_scan (sqlite3_sql (stmt));
  if (perf_sql_token_is_keyword (&first, "VACUUM"))
    return FALSE;

  while (sqlite3_db_name (self->db, (int) n_databases) != NULL)
    n_databases++;

  steps = count_steps (stmt) - statement->steps_at_start;
  return steps <= 1 + n_databases &&
         (steps < SHORTEST_PRAGMA_STEPS || !perf_sql_token_is_keyword (&first, "PRAGMA"));
}

/* The caller cannot have worked before the first row, so all that came after is the most. */
static gboolean
may_include_caller (const Statement *statement)
{
  if (statement->work.n_rows < 2)
    return FALSE;

  return statement->started_at == 0 || (read_ticks () - statement->first_row_at) * SMALL_SHARE >=
                                           statement->first_row_at - statement->started_at;
}

static void
finish_statement (PerfSqliteTracer *self, Statement *statement)
{
  const char *doubt = may_include_caller (statement) ? "caller" : NULL;

  if (G_UNLIKELY (perf_sqlite_work_is_wanted (&statement->work)))
    {
      perf_sqlite_work_add (&statement->work, sqlite3_api, statement->stmt);
      if (perf_sqlite_work_finish (&statement->work, sqlite3_api, self->db, statement->stmt,
                                   perf_sqlite_run_get_query (statement->run)))
        doubt = "sorter";
    }

  log_query (self, perf_sqlite_run_end (g_steal_pointer (&statement->run), doubt));
}

static void
on_end (PerfSqliteTracer *self, sqlite3_stmt *stmt)
{
  Statement **link = find_statement (self, stmt);
  Statement *statement = *link;

  /* EXPLAIN ends without having started. */
  if (statement == NULL)
    return;

  if (statement->run != NULL && will_be_retried (self, statement, stmt))
    {
      statement->retrying = TRUE;
      statement->steps_at_start = count_steps (stmt);
      statement->run = perf_sqlite_run_yield (statement->run);
      return;
    }

  if (statement->run != NULL && !perf_sqlite_work_is_inherited (&statement->work))
    finish_statement (self, statement);
  forget_statement (self, link);
}

static int
on_trace (unsigned event, void *data, void *stmt, void *detail)
{
  if (event == SQLITE_TRACE_ROW)
    on_row (data, stmt);
  else if (event == SQLITE_TRACE_STMT)
    on_start (data, stmt, detail);
  else
    on_end (data, stmt);

  return 0;
}

static void
forget_all (PerfSqliteTracer *self)
{
  while (self->open != NULL)
    forget_statement (self, &self->open);
}

/* Returns whether the preload library is there and counts this connection. */
static gboolean
watch_preload (PerfSqliteTracer *self, PerfSqliteResultFunc func)
{
  return perfq_private_preload_watch != NULL && perfq_private_preload_watch (self->db, func, self);
}

void
perf_sqlite_tracer_hook (PerfSqliteTracer *self)
{
  if (watch_preload (self, log_query))
    return;

  /* They may have ended while the hook was another's. */
  forget_all (self);
  sqlite3_trace_v2 (self->db, SQLITE_TRACE_STMT | SQLITE_TRACE_ROW | SQLITE_TRACE_PROFILE, on_trace,
                    self);
}

GPtrArray *
perf_sqlite_tracer_dup_results (PerfSqliteTracer *self)
{
  GPtrArray *results = g_ptr_array_new_with_free_func ((GDestroyNotify) perf_result_unref);

  for (guint i = 0; i < LOG_ROWS; i++)
    {
      PerfQuery *query = self->log[(self->log_next + i) % LOG_ROWS];
      PerfResult *result = query != NULL ? perf_query_get_result (query) : NULL;

      if (result != NULL)
        g_ptr_array_add (results, perf_result_ref (result));
    }

  return results;
}

sqlite3 *
perf_sqlite_tracer_get_db (PerfSqliteTracer *self)
{
  return self->db;
}

PerfSqliteTracer *
perf_sqlite_tracer_new (sqlite3 *db)
{
  PerfSqliteTracer *self = g_new0 (PerfSqliteTracer, 1);

  self->db = db;
  self->counters = perf_events_counters_get_default ();
  self->names = perf_sqlite_names_new (sqlite3_api, db);
  return self;
}

void
perf_sqlite_tracer_free (PerfSqliteTracer *self)
{
  watch_preload (self, NULL);
  forget_all (self);
  for (guint i = 0; i < LOG_ROWS; i++)
    g_clear_pointer (&self->log[i], perf_query_unref);

  perf_sqlite_names_free (self->names);
  g_free (self->spare);
  g_free (self);
}
