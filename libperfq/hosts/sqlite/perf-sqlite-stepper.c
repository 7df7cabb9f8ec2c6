/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sqlite-names-private.h"
#include "perf-sqlite-stepper-private.h"
#include "perf-sqlite-work-private.h"
#include <stdatomic.h>

#define BUCKET_BITS 8

/* A statement that has been compiled and not yet finalized. */
typedef struct _Statement Statement;
struct _Statement
{
  Statement *next;
  sqlite3_stmt *stmt;
  PerfQuery *query; /* (owned) (nullable) paused between steps */
  gboolean running; /* if not, the query holds only the compiling, and waits for the first run */
  guint64 parent_id;
  char *name; /* (owned) (nullable) until its first run */
  PerfSqliteWork work;
};

/* SQLite's lock on the connection guards it. */
struct _PerfSqliteStepper
{
  const sqlite3_api_routines *api;
  sqlite3 *db;
  sqlite3_mutex *mutex; /* (nullable) */
  PerfEventsCounters *counters;
  PerfSqliteNames *names; /* (owned) */

  /* Calls in progress. What a function, a virtual table or SQLite itself runs on the connection
   * is part of the outermost. */
  guint depth;
  sqlite3_stmt *stepping; /* (nullable) the outermost's */
  PerfQuery *compiling;   /* (owned) (nullable) */

  atomic_int n_running; /* statements; changed under the lock, but read without it */

  PerfSqliteResultFunc on_result; /* (nullable) */
  void *on_result_data;

  Statement *buckets[1 << BUCKET_BITS]; /* (owned) */
};

static inline void
lock_connection (PerfSqliteStepper *self)
{
  if (self->mutex != NULL)
    self->api->mutex_enter (self->mutex);
}

static inline void
unlock_connection (PerfSqliteStepper *self)
{
  if (self->mutex != NULL)
    self->api->mutex_leave (self->mutex);
}

static inline Statement **
get_bucket (PerfSqliteStepper *self, sqlite3_stmt *stmt)
{
  return &self->buckets[(guint32) ((guintptr) stmt >> 4) * 0x9e3779b1U >> (32 - BUCKET_BITS)];
}

static Statement *
take_statement (PerfSqliteStepper *self, sqlite3_stmt *stmt)
{
  Statement **link = get_bucket (self, stmt);
  Statement *statement;

  while (*link != NULL && (*link)->stmt != stmt)
    link = &(*link)->next;

  statement = *link;
  if (statement != NULL)
    *link = statement->next;
  return statement;
}

/* Puts it first in its bucket, so that a busy statement is found at once among any number. */
G_GNUC_NO_INLINE static Statement *
bring_to_front (PerfSqliteStepper *self, sqlite3_stmt *stmt)
{
  Statement *statement = take_statement (self, stmt);
  Statement **bucket = get_bucket (self, stmt);

  if (statement == NULL)
    {
      statement = g_new (Statement, 1);
      *statement = (Statement){ .stmt = stmt };
    }

  statement->next = *bucket;
  *bucket = statement;
  return statement;
}

static inline Statement *
obtain_statement (PerfSqliteStepper *self, sqlite3_stmt *stmt)
{
  Statement *first = *get_bucket (self, stmt);

  return G_LIKELY (first != NULL && first->stmt == stmt) ? first : bring_to_front (self, stmt);
}

static void
discard_query (PerfQuery *query)
{
  perf_query_discard (query);
  perf_query_unref (query);
}

static inline void
set_running (PerfSqliteStepper *self, Statement *statement, gboolean running)
{
  atomic_store_explicit (&self->n_running,
                         atomic_load_explicit (&self->n_running, memory_order_relaxed) + running -
                             statement->running,
                         memory_order_relaxed);
  statement->running = running;
}

static void
free_statement (PerfSqliteStepper *self, Statement *statement)
{
  if (statement == NULL)
    return;

  set_running (self, statement, FALSE);
  g_clear_pointer (&statement->query, discard_query);
  g_free (statement->name);
  g_free (statement);
}

/* An unsampled query has no id, but must not pass for none: its children are unsampled too. */
static guint64
get_current_id (void)
{
  PerfQuery *current = perf_query_get_current ();

  if (current == NULL)
    return 0;
  return perf_query_is_active (current) ? perf_query_get_id (current) : G_MAXUINT64;
}

static void
stepper_begin_prepare (PerfSqliteStepper *self)
{
  lock_connection (self);
  if (self->depth++ == 0 && perf_events_counters_get_enabled (self->counters))
    self->compiling = perf_query_begin (self->counters, NULL);
}

static void
stepper_end_prepare (PerfSqliteStepper *self, sqlite3_stmt *stmt)
{
  PerfQuery *query = --self->depth == 0 ? g_steal_pointer (&self->compiling) : NULL;

  if (query != NULL)
    perf_query_pause (query);

  /* One that had this address may have been finalized by a call that could not be seen. */
  free_statement (self, take_statement (self, stmt));

  if (query != NULL && stmt != NULL)
    {
      Statement *statement = obtain_statement (self, stmt);

      statement->query = query;
      statement->parent_id = get_current_id ();
    }
  else if (query != NULL)
    discard_query (query);

  unlock_connection (self);
}

/* EXPLAIN is no query, and the statement behind a blob's handle has no SQL. */
static gboolean
ensure_name (PerfSqliteStepper *self, Statement *statement)
{
  const char *sql;

  if (G_LIKELY (statement->name != NULL))
    return TRUE;

  sql = self->api->sql (statement->stmt);
  if (sql == NULL || self->api->stmt_isexplain (statement->stmt))
    return FALSE;

  statement->name = g_strdup (perf_sqlite_names_get (self->names, sql));
  return TRUE;
}

/* The query that compiled a statement goes on to run it, unless much has changed in between. */
static void
resume_after_compiling (Statement *statement)
{
  gboolean same_parent = get_current_id () == statement->parent_id;

  perf_query_set_name (statement->query, statement->name);
  if (!same_parent || !perf_query_resume (statement->query))
    g_clear_pointer (&statement->query, discard_query);
}

G_GNUC_NO_INLINE static void
start_run (PerfSqliteStepper *self, Statement *statement)
{
  set_running (self, statement, TRUE);
  if (!perf_events_counters_get_enabled (self->counters) || !ensure_name (self, statement))
    {
      g_clear_pointer (&statement->query, discard_query);
      return;
    }

  if (statement->query != NULL)
    resume_after_compiling (statement);
  if (statement->query == NULL)
    statement->query = perf_query_begin (self->counters, statement->name);

  perf_sqlite_work_start (&statement->work, self->api, self->db, statement->stmt, statement->query);
}

G_GNUC_NO_INLINE static void
finish_run (PerfSqliteStepper *self, Statement *statement)
{
  PerfQuery *query = g_steal_pointer (&statement->query);

  set_running (self, statement, FALSE);
  if (query != NULL && perf_sqlite_work_is_inherited (&statement->work))
    g_clear_pointer (&query, discard_query);
  if (query == NULL)
    return;

  if (perf_sqlite_work_is_wanted (&statement->work) &&
      perf_sqlite_work_finish (&statement->work, self->api, self->db, statement->stmt, query))
    perf_query_set_label (query, PERF_SQLITE_APPROXIMATE, "sorter");

  perf_query_end (query);
  if (self->on_result != NULL)
    self->on_result (self->on_result_data, query);
  else
    perf_query_unref (query);
}

static inline int
step_statement (PerfSqliteStepper *self, Statement *statement)
{
  sqlite3_stmt *stmt = statement->stmt;
  int status;

  if (!statement->running)
    start_run (self, statement);
  else if (statement->query != NULL)
    {
      /* The host may have reset the counters since the last row. */
      if (G_UNLIKELY (perf_sqlite_work_is_wanted (&statement->work)))
        perf_sqlite_work_skip (&statement->work, self->api, stmt);
      perf_query_resume (statement->query);
    }

  self->stepping = stmt;
  status = self->api->step (stmt);
  self->stepping = NULL;

  if (statement->query != NULL)
    {
      perf_query_pause (statement->query);
      statement->work.n_rows += status == SQLITE_ROW;
      if (G_UNLIKELY (perf_sqlite_work_is_wanted (&statement->work)))
        perf_sqlite_work_add (&statement->work, self->api, stmt);
    }

  /* One that found the database locked may be stepped again, and goes on where it was. */
  if (status != SQLITE_ROW && ((status & 0xff) != SQLITE_BUSY || !self->api->stmt_busy (stmt)))
    finish_run (self, statement);

  return status;
}

static int
stepper_step (PerfSqliteStepper *self, sqlite3_stmt *stmt)
{
  int status;

  lock_connection (self);
  if (self->depth++ == 0)
    status = step_statement (self, obtain_statement (self, stmt));
  else
    status = self->api->step (stmt);
  self->depth--;
  unlock_connection (self);

  return status;
}

static void
stepper_before_reset (PerfSqliteStepper *self, sqlite3_stmt *stmt)
{
  Statement *statement;

  /* Nearly every reset is of a statement that has ended. */
  if (atomic_load_explicit (&self->n_running, memory_order_relaxed) == 0)
    return;

  lock_connection (self);
  statement = *get_bucket (self, stmt);
  while (statement != NULL && statement->stmt != stmt)
    statement = statement->next;

  /* sqlite3_step() resets a statement itself, when it had ended or has been compiled anew. */
  if (statement != NULL && statement->running && stmt != self->stepping)
    finish_run (self, statement);
  unlock_connection (self);
}

static void
stepper_before_finalize (PerfSqliteStepper *self, sqlite3_stmt *stmt)
{
  Statement *statement;

  lock_connection (self);
  statement = take_statement (self, stmt);
  if (statement != NULL && statement->running)
    finish_run (self, statement);
  free_statement (self, statement);
  unlock_connection (self);
}

static void
stepper_watch (PerfSqliteStepper *self, PerfSqliteResultFunc func, void *data)
{
  lock_connection (self);
  self->on_result = func;
  self->on_result_data = data;
  unlock_connection (self);
}

static PerfSqliteStepper *
stepper_create (const sqlite3_api_routines *api, sqlite3 *db)
{
  PerfSqliteStepper *self = g_new0 (PerfSqliteStepper, 1);

  self->api = api;
  self->db = db;
  self->mutex = api->db_mutex (db);
  self->counters = perf_sqlite_start ();
  self->names = perf_sqlite_names_new (api, db);
  return self;
}

static void
stepper_destroy (PerfSqliteStepper *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->buckets); i++)
    while (self->buckets[i] != NULL)
      free_statement (self, take_statement (self, self->buckets[i]->stmt));

  perf_sqlite_names_free (self->names);
  g_free (self);
}

const PerfSqliteStepperFuncs perfq_private_stepper = {
  .version = PACKAGE_VERSION,
  .create = stepper_create,
  .destroy = stepper_destroy,
  .watch = stepper_watch,
  .begin_prepare = stepper_begin_prepare,
  .end_prepare = stepper_end_prepare,
  .step = stepper_step,
  .before_reset = stepper_before_reset,
  .before_finalize = stepper_before_finalize,
};
