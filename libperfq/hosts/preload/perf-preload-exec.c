/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* sqlite3_exec() as its manual describes it, on the functions that are counted. */

#include "perf-preload-private.h"

#include <stdlib.h>

/* Returns SQLITE_ROW to go on. texts has room for the values, a NULL, and the names. */
static int
report_row (const sqlite3_api_routines *api,
            sqlite3_stmt *stmt,
            char **texts,
            sqlite3_callback callback,
            void *data)
{
  int n_columns = api->column_count (stmt);
  char **names = texts + n_columns + 1;

  for (int i = 0; i < n_columns; i++)
    {
      names[i] = (char *) api->column_name (stmt, i);
      texts[i] = (char *) api->column_text (stmt, i);
      if (texts[i] == NULL && api->column_type (stmt, i) != SQLITE_NULL)
        return SQLITE_NOMEM;
    }

  return callback (data, n_columns, texts, names) == 0 ? SQLITE_ROW : SQLITE_ABORT;
}

static int
refuse_row (void *data, int n_columns, char **texts, char **names)
{
  return 1;
}

/* Finalizes stmt. */
static int
run_statement (const sqlite3_api_routines *api,
               sqlite3 *db,
               sqlite3_stmt *stmt,
               sqlite3_callback callback,
               void *data)
{
  char **texts = NULL;
  int verdict = SQLITE_ROW;
  int status;

  while (verdict == SQLITE_ROW && sqlite3_step (stmt) == SQLITE_ROW)
    {
      if (callback == NULL)
        continue;

      /* The first step may have compiled the statement anew, with other columns. */
      if (texts == NULL)
        texts = calloc (2 * (size_t) api->column_count (stmt) + 1, sizeof *texts);
      verdict = texts != NULL ? report_row (api, stmt, texts, callback, data) : SQLITE_NOMEM;
    }

  free (texts);
  status = sqlite3_finalize (stmt);

  /* There is no other way to have sqlite3_errcode() say so. */
  if (verdict == SQLITE_ABORT)
    api->exec (db, "SELECT 1", refuse_row, NULL, NULL);

  return verdict == SQLITE_ROW ? status : verdict;
}

int
perf_preload_exec (const sqlite3_api_routines *api,
                   sqlite3 *db,
                   const char *sql,
                   sqlite3_callback callback,
                   void *data,
                   char **message)
{
  /* This checks the connection, and clears its last error and the message. */
  int status = api->exec (db, "", NULL, NULL, message);
  sqlite3_mutex *mutex;

  if (status != SQLITE_OK || sql == NULL)
    return status;

  mutex = api->db_mutex (db);
  if (mutex != NULL)
    api->mutex_enter (mutex);

  while (status == SQLITE_OK && *sql != '\0')
    {
      sqlite3_stmt *stmt = NULL;

      status = sqlite3_prepare_v2 (db, sql, -1, &stmt, &sql);
      if (stmt != NULL)
        status = run_statement (api, db, stmt, callback, data);
    }

  if (status != SQLITE_OK && message != NULL)
    *message = api->mprintf ("%s", api->errmsg (db));

  if (mutex != NULL)
    api->mutex_leave (mutex);
  return status;
}
