/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-log-file.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "pq-log-schema.h"
#include "pq-mapping.h"

#define BUSY_TIMEOUT_MS 5000

#define IN_MEMORY "PRAGMA temp_store = MEMORY;"

#define EMPTIED "it was emptied while it was being read"

static gboolean
refuse_log (PqLogFile *self, const char *cause, GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot read the query log %s: %s.",
               self->path, cause);
  return FALSE;
}

static gboolean
is_empty (const PqLogFile *self)
{
  GStatBuf status;

  return g_stat (self->path, &status) == 0 && status.st_size == 0;
}

static gboolean
check_code (PqLogFile *self, int code, GError **error)
{
  if (pq_mapping_count_faults () != self->n_mapping_faults)
    return refuse_log (self, EMPTIED, error);

  switch (code)
    {
    case SQLITE_OK:
      return TRUE;
    case SQLITE_BUSY:
      return refuse_log (self, "another program has it locked", error);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return refuse_log (self, is_empty (self) ? EMPTIED : "it is corrupt, or not a database",
                         error);
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
      return refuse_log (
          self,
          "SQLite cannot make its -wal and -shm files beside it. Copy it to a folder of your own",
          error);
    default:
      return refuse_log (self, sqlite3_errmsg (self->sqlite), error);
    }
}

sqlite3_stmt *
pq_log_file_prepare (PqLogFile *self, const char *sql, GError **error)
{
  sqlite3_stmt *statement = NULL;

  if (!check_code (self, sqlite3_prepare_v2 (self->sqlite, sql, -1, &statement, NULL), error))
    g_clear_pointer (&statement, sqlite3_finalize);
  return statement;
}

/* perfqd begins a new log in an emptied file, and the rows of the two must not be mixed. */
static gboolean
check_same_log (PqLogFile *self, GError **error)
{
  gboolean is_same = sqlite3_step (self->info) == SQLITE_ROW &&
                     g_str_equal (pq_column_text (self->info, 0), self->log_id);

  return check_code (self, sqlite3_reset (self->info), error) &&
         (is_same || refuse_log (self, EMPTIED, error));
}

gboolean
pq_log_file_finish (PqLogFile *self, sqlite3_stmt *statement, GError **error)
{
  return check_code (self, sqlite3_reset (statement), error) &&
         (self->log_id == NULL || check_same_log (self, error));
}

/* SQLite says “unable to open database file” whatever the cause. */
static gboolean
check_access (PqLogFile *self, const char *path, GError **error)
{
  if (g_access (path, R_OK) == 0)
    return g_file_test (path, G_FILE_TEST_IS_REGULAR) ||
           refuse_log (self, "it is not a regular file", error);
  if (errno == ENOENT)
    return refuse_log (
        self, "there is no such file. “perfqctl status” shows where perfqd keeps its own", error);
  if (errno == EACCES)
    return refuse_log (self, "only its owner and root may", error);
  return refuse_log (self, g_strerror (errno), error);
}

static gboolean
check_version (PqLogFile *self, GError **error)
{
  g_autoptr (sqlite3_stmt) statement =
      pq_log_file_prepare (self, "SELECT * FROM pragma_application_id, pragma_user_version", error);

  if (statement == NULL)
    return FALSE;
  if (sqlite3_step (statement) != SQLITE_ROW)
    return pq_log_file_finish (self, statement, error);
  if (sqlite3_column_int (statement, 0) != PQ_LOG_APPLICATION_ID)
    return refuse_log (self, "it is empty, or another program's database", error);
  if (sqlite3_column_int (statement, 1) > PQ_LOG_VERSION)
    return refuse_log (self, "it was written by a newer perfq", error);
  return TRUE;
}

/* A file that only an earlier perfqd has written gets today's views, on this connection alone. */
static gboolean
complete_schema (PqLogFile *self, const char *question, const char *sql, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = pq_log_file_prepare (self, question, error);
  gboolean is_complete;

  if (statement == NULL)
    return FALSE;

  is_complete = sqlite3_step (statement) == SQLITE_ROW && sqlite3_column_int (statement, 0) != 0;
  return pq_log_file_finish (self, statement, error) &&
         (is_complete ||
          check_code (self, sqlite3_exec (self->sqlite, sql, NULL, NULL, NULL), error));
}

static gboolean
read_info (PqLogFile *self, GError **error)
{
  self->info = pq_log_file_prepare (self, "SELECT log_id, last_id FROM log_info", error);
  if (self->info == NULL)
    return FALSE;
  if (sqlite3_step (self->info) != SQLITE_ROW)
    return pq_log_file_finish (self, self->info, error) &&
           refuse_log (self, "its tables have been changed", error);

  self->log_id = g_strdup (pq_column_text (self->info, 0));
  self->last_id = sqlite3_column_int64 (self->info, 1);
  return check_code (self, sqlite3_reset (self->info), error);
}

PqLogFile *
pq_log_file_open (const char *path, GError **error)
{
  /* SQLite gives a meaning of its own to “:memory:” and “file:”. */
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autoptr (PqLogFile) self = g_new0 (PqLogFile, 1);

  pq_mapping_guard_thread ();
  self->n_mapping_faults = pq_mapping_count_faults ();
  self->path = g_filename_display_name (absolute);
  if (!check_access (self, absolute, error) ||
      !check_code (self,
                   sqlite3_open_v2 (absolute, &self->sqlite,
                                    SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL),
                   error))
    return NULL;

  sqlite3_busy_timeout (self->sqlite, BUSY_TIMEOUT_MS);
  if (!check_version (self, error) ||
      !complete_schema (self, PQ_LOG_IS_COMPLETE,
                        IN_MEMORY PQ_LOG_COMPLETION ("TEMP VIEW", "TEMP VIEW"), error) ||
      !complete_schema (self, PQ_LOG_HAS_SPANS, IN_MEMORY PQ_LOG_SPANS ("TEMP TABLE", "TEMP VIEW"),
                        error) ||
      !read_info (self, error))
    return NULL;
  return g_steal_pointer (&self);
}

gboolean
pq_log_file_refresh (PqLogFile *self, GError **error)
{
  if (sqlite3_step (self->info) == SQLITE_ROW)
    self->last_id = sqlite3_column_int64 (self->info, 1);
  return pq_log_file_finish (self, self->info, error);
}

void
pq_log_file_seal (const char *path)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  sqlite3 *sqlite = NULL;

  if (sqlite3_open_v2 (absolute, &sqlite, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK)
    sqlite3_exec (sqlite, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
  sqlite3_close (sqlite);
}

void
pq_log_file_free (PqLogFile *self)
{
  sqlite3_finalize (self->info);
  sqlite3_close_v2 (self->sqlite);
  g_free (self->path);
  g_free (self->log_id);
  g_free (self);
}
