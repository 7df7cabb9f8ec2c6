/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "demo-runner.h"

#include "demo-print.h"
#include "demo-signals.h"

struct _DemoRunner
{
  PerfEventsCounters *counters;
  GThreadPool *pool; /* (owned) */
  guint max_jobs;
  guint64 n_started;
  guint64 n_alone;

  GMutex mutex;
  GCond job_printed;
  GQueue jobs;   /* (mutex) those not yet printed, in the script's order */
  GError *error; /* (mutex) (owned) the first failure in that order */
};

typedef struct
{
  DemoDatabase *database;
  DemoContext context;
  char *sql;          /* (owned) */
  sqlite3_stmt *stmt; /* (owned) NULL at first when the job is for a reader */

  GString *output; /* (owned) */
  GError *error;   /* (owned) */
  gboolean done;   /* (the runner's mutex) */
} Job;

static void
job_free (Job *job)
{
  g_free (job->sql);
  g_string_free (job->output, TRUE);
  g_clear_error (&job->error);
  g_free (job);
}

static guint
count_lines (const char *start, const char *end)
{
  guint n = 0;

  for (const char *p = start; p < end; p++)
    n += *p == '\n';

  return n;
}

/* Skips what may come between statements, so that a name and a line number are those of the
 * statement itself. */
static const char *
skip_filler (const char *p)
{
  for (;;)
    {
      if (g_ascii_isspace (*p) || *p == ';')
        p++;
      else if (g_str_has_prefix (p, "\xef\xbb\xbf"))
        p += 3;
      else if (p[0] == '-' && p[1] == '-')
        p = strchrnul (p, '\n');
      else if (p[0] == '/' && p[1] == '*')
        {
          const char *end = strstr (p + 2, "*/");

          p = end != NULL ? end + 2 : strchr (p, '\0');
        }
      else
        return p;
    }
}

static GError *
statement_error (sqlite3 *db, const char *sql, const DemoContext *context)
{
  int offset = sqlite3_error_offset (db);
  guint line = context->line + count_lines (sql, sql + strnlen (sql, MAX (offset, 0)));

  return g_error_new (G_IO_ERROR, G_IO_ERROR_FAILED, "%s:%u: %s", context->file, line,
                      *sql == '.' ? "dot commands belong to the sqlite3 shell; only SQL works here"
                                  : sqlite3_errmsg (db));
}

/* The part of this program that is about perfq: one query around the work. */
static void
measure_statement (DemoRunner *self, Job *job)
{
  g_auto (DemoRows) rows = DEMO_ROWS_INIT;
  g_autoptr (PerfQuery) query = perf_query_new (self->counters, job->sql, job->context.parent);
  int status;

  perf_query_set_label (query, "kind", job->context.kind);

  perf_query_enter (query);
  while ((status = sqlite3_step (job->stmt)) == SQLITE_ROW)
    demo_rows_add (&rows, job->stmt);

  if (status != SQLITE_DONE)
    {
      perf_query_discard (query);
      job->error = statement_error (sqlite3_db_handle (job->stmt), job->sql, &job->context);
      return;
    }

  perf_query_end (query);
  demo_format_query (job->output, self->counters, job->sql, &rows, perf_query_get_result (query));
}

static void
measure_on_reader (DemoRunner *self, Job *job)
{
  sqlite3 *reader = demo_database_take_reader (job->database, &job->error);

  if (reader == NULL)
    return;

  if (sqlite3_prepare_v2 (reader, job->sql, -1, &job->stmt, NULL) == SQLITE_OK)
    measure_statement (self, job);
  else
    job->error = statement_error (reader, job->sql, &job->context);

  g_clear_pointer (&job->stmt, sqlite3_finalize);
  demo_database_return_reader (job->database, reader);
}

static void
print_finished_jobs (DemoRunner *self)
{
  Job *job;

  while ((job = g_queue_peek_head (&self->jobs)) != NULL && job->done)
    {
      if (self->error == NULL && job->error != NULL)
        self->error = g_steal_pointer (&job->error);
      if (self->error == NULL)
        demo_print (job->output, &self->error);

      job_free (g_queue_pop_head (&self->jobs));
      g_cond_signal (&self->job_printed);
    }
}

static void
run_job (gpointer data, gpointer user_data)
{
  DemoRunner *self = user_data;
  Job *job = data;

  if (job->stmt != NULL)
    measure_statement (self, job);
  else
    measure_on_reader (self, job);
  g_clear_pointer (&job->stmt, sqlite3_finalize);

  g_mutex_lock (&self->mutex);
  job->done = TRUE;
  print_finished_jobs (self);
  g_mutex_unlock (&self->mutex);
}

/* Returns whether to go on. */
static gboolean
wait_for_jobs (DemoRunner *self, guint at_most)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  while (self->jobs.length > at_most)
    g_cond_wait (&self->job_printed, &self->mutex);

  return self->error == NULL && demo_signals_get_caught () == 0;
}

static gboolean
start_job (DemoRunner *self, Job *job)
{
  gboolean alone = job->stmt != NULL;

  if (!wait_for_jobs (self, alone ? 0 : self->max_jobs))
    {
      sqlite3_finalize (job->stmt);
      job_free (job);
      return FALSE;
    }

  self->n_started++;
  self->n_alone += alone;

  g_mutex_lock (&self->mutex);
  g_queue_push_tail (&self->jobs, job);
  g_mutex_unlock (&self->mutex);
  g_thread_pool_push (self->pool, job, NULL);

  return !alone || wait_for_jobs (self, 0);
}

gboolean
demo_runner_run (DemoRunner *self,
                 DemoDatabase *database,
                 const char *sql,
                 const DemoContext *context)
{
  DemoContext here = *context;
  const char *tail = sql;

  for (const char *start; *(start = skip_filler (tail)) != '\0'; sql = start)
    {
      sqlite3_stmt *stmt = NULL;
      gboolean independent;
      Job *job;

      here.line += count_lines (sql, start);
      if (demo_database_prepare (database, start, &stmt, &tail, &independent) != SQLITE_OK)
        {
          /* An earlier statement may yet fail, and its error comes first. */
          if (wait_for_jobs (self, 0))
            self->error = statement_error (demo_database_get_main (database), start, &here);
          return FALSE;
        }

      if (independent)
        g_clear_pointer (&stmt, sqlite3_finalize);

      job = g_new0 (Job, 1);
      job->database = database;
      job->context = here;
      job->sql = g_strchomp (g_strndup (start, tail - start - (tail[-1] == ';')));
      job->stmt = stmt;
      job->output = g_string_new (NULL);
      if (!start_job (self, job))
        return FALSE;
    }

  return TRUE;
}

gboolean
demo_runner_wait (DemoRunner *self, GError **error)
{
  if (wait_for_jobs (self, 0))
    return TRUE;

  if (demo_signals_get_caught () != 0)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, "Interrupted");
  else
    g_propagate_error (error, g_error_copy (self->error));

  return FALSE;
}

guint64
demo_runner_get_n_started (DemoRunner *self)
{
  return self->n_started;
}

guint64
demo_runner_get_n_alone (DemoRunner *self)
{
  return self->n_alone;
}

DemoRunner *
demo_runner_new (PerfEventsCounters *counters, int n_threads, GError **error)
{
  g_autoptr (DemoRunner) self = g_new0 (DemoRunner, 1);
  GError *pool_error = NULL;

  self->counters = counters;
  /* Enough to keep every thread busy, without reading a whole script ahead. */
  self->max_jobs = 2 * n_threads;
  g_mutex_init (&self->mutex);
  g_cond_init (&self->job_printed);

  self->pool = g_thread_pool_new (run_job, self, n_threads, TRUE, &pool_error);
  if (pool_error != NULL)
    {
      g_propagate_prefixed_error (error, pool_error, "Cannot start %d threads: ", n_threads);
      return NULL;
    }

  return g_steal_pointer (&self);
}

void
demo_runner_free (DemoRunner *self)
{
  if (self->pool != NULL)
    g_thread_pool_free (self->pool, FALSE, TRUE);
  g_clear_error (&self->error);
  g_cond_clear (&self->job_printed);
  g_mutex_clear (&self->mutex);
  g_free (self);
}
