/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-db.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#include "pq-log-schema.h"

/* Rides out somebody's short transaction; the queue holds the rows meanwhile. */
#define BUSY_TIMEOUT_MS 1000

#define WAY_OUT "Move it away, or choose another file with --log"

G_DEFINE_QUARK (perfd - log - error - quark, perfd_log_error)

static void
set_error (PerfdLogDb *self, PerfdLogError code, const char *cause)
{
  if (self->error == NULL)
    self->error = g_error_new_literal (PERFD_LOG_ERROR, code, cause);
}

void
perfd_log_db_fail (PerfdLogDb *self, int code)
{
  int system_error = sqlite3_system_errno (self->sqlite);

  switch (code & 0xff)
    {
    case SQLITE_BUSY:
      set_error (self, PERFD_LOG_ERROR_PASSING, "another program has it locked");
      break;
    case SQLITE_FULL:
      set_error (self, PERFD_LOG_ERROR_PASSING, "the disk is full");
      break;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      set_error (self, PERFD_LOG_ERROR_REFUSED, "it is corrupt, or not a database. " WAY_OUT);
      break;
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
      set_error (self, PERFD_LOG_ERROR_REFUSED, "its tables have been changed. " WAY_OUT);
      break;
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      /* SQLite keeps no errno from a failed commit, and its own words are “disk I/O error”. */
      if (code == SQLITE_IOERR_SHMSIZE || system_error == ENOSPC)
        set_error (self, PERFD_LOG_ERROR_PASSING, "the disk is full");
      else if (code == SQLITE_IOERR_WRITE)
        set_error (self, PERFD_LOG_ERROR_PASSING,
                   "the disk is failing, or a quota or file size limit is reached");
      else
        set_error (self, PERFD_LOG_ERROR_PASSING,
                   system_error != 0 ? g_strerror (system_error) : sqlite3_errstr (code));
      break;
    default:
      set_error (self, PERFD_LOG_ERROR_PASSING, sqlite3_errstr (code));
    }
}

sqlite3_stmt *
perfd_log_db_prepare (PerfdLogDb *self, const char *sql)
{
  sqlite3_stmt *statement;
  int code;

  if (self->error != NULL)
    return NULL;
  if ((statement = g_hash_table_lookup (self->statements, sql)) != NULL)
    return statement;

  code = sqlite3_prepare_v3 (self->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL);
  if (code == SQLITE_OK)
    g_hash_table_insert (self->statements, (gpointer) sql, statement);
  else
    perfd_log_db_fail (self, code);
  return statement;
}

gboolean
perfd_log_db_run (PerfdLogDb *self, sqlite3_stmt *statement, guint n_columns, gint64 *columns)
{
  int code = self->error == NULL ? sqlite3_step (statement) : SQLITE_DONE;

  for (guint i = 0; i < n_columns; i++)
    columns[i] = code == SQLITE_ROW ? sqlite3_column_int64 (statement, (int) i) : 0;
  if (code != SQLITE_ROW && code != SQLITE_DONE)
    perfd_log_db_fail (self, code);
  sqlite3_reset (statement);
  return code == SQLITE_ROW;
}

gint64
perfd_log_db_query (PerfdLogDb *self, const char *sql, gint64 argument)
{
  sqlite3_stmt *statement = perfd_log_db_prepare (self, sql);
  gint64 value;

  if (sqlite3_bind_parameter_count (statement) > 0)
    sqlite3_bind_int64 (statement, 1, argument);
  perfd_log_db_run (self, statement, 1, &value);
  return value;
}

void
perfd_log_db_exec (PerfdLogDb *self, const char *format, ...)
{
  va_list arguments;
  char *sql;
  int code;

  if (self->error != NULL)
    return;

  va_start (arguments, format);
  sql = sqlite3_vmprintf (format, arguments);
  va_end (arguments);
  if ((code = sqlite3_exec (self->sqlite, sql, NULL, NULL, NULL)) != SQLITE_OK)
    perfd_log_db_fail (self, code);
  sqlite3_free (sql);
}

void
perfd_log_db_check_version (PerfdLogDb *self)
{
  gint64 version = perfd_log_db_query (self, "PRAGMA user_version", 0);
  gint64 application = perfd_log_db_query (self, "PRAGMA application_id", 0);

  if (application != PQ_LOG_APPLICATION_ID || version < 1)
    set_error (self, PERFD_LOG_ERROR_REFUSED, "it is another program's database. " WAY_OUT);
  else if (version > PQ_LOG_VERSION)
    set_error (self, PERFD_LOG_ERROR_REFUSED, "it was written by a newer perfq. " WAY_OUT);
}

PerfdLogFilesState
perfd_log_db_check_files (PerfdLogDb *self)
{
  if (self->sqlite == NULL)
    return PERFD_LOG_FILES_SOUND;
  return perfd_log_files_check (&self->files, self->sqlite);
}

/* Without the WAL's index, the transaction may have been built on pages that are out of date. */
static int
forbid_commit_if_cut (gpointer self)
{
  return perfd_log_db_check_files (self) == PERFD_LOG_FILES_CUT;
}

/* SQLite would make it readable by all, and quietly opens a file read-only if it must. */
static void
prepare_file (PerfdLogDb *self, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  GStatBuf info;
  int fd;

  if (g_stat (path, &info) == 0 && !S_ISREG (info.st_mode))
    set_error (self, PERFD_LOG_ERROR_REFUSED, "it is not a regular file");
  else if (g_mkdir_with_parents (folder, 0700) != 0 ||
           (fd = g_open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
    set_error (self, PERFD_LOG_ERROR_PASSING, g_strerror (errno));
  else
    g_close (fd, NULL);
}

static gboolean
is_blank (PerfdLogDb *self)
{
  return perfd_log_db_query (self,
                             "SELECT NOT (EXISTS (SELECT * FROM sqlite_schema) OR user_version "
                             "OR application_id) FROM pragma_user_version, pragma_application_id",
                             0) != 0;
}

static void
create_tables (PerfdLogDb *self, const char *path)
{
  if (g_chmod (path, 0600) != 0)
    set_error (self, PERFD_LOG_ERROR_PASSING, g_strerror (errno));

  /* Incremental vacuuming lets the file shrink to a lower cap. */
  perfd_log_db_exec (self, "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; "
                           "BEGIN IMMEDIATE");
  /* Another perfqd may have got here first. */
  if (is_blank (self))
    perfd_log_db_exec (self, "%s%s%s PRAGMA application_id = %d; PRAGMA user_version = %d",
                       PQ_LOG_SCHEMA PQ_LOG_COMPLETION ("TABLE", "VIEW"),
                       PQ_LOG_SPANS ("TABLE", "VIEW"), PQ_LOG_TRIGGERS, PQ_LOG_APPLICATION_ID,
                       PQ_LOG_VERSION);
  perfd_log_db_exec (self, "COMMIT");
}

static void
complete_schema (PerfdLogDb *self)
{
  perfd_log_db_exec (self, "BEGIN IMMEDIATE");
  if (!perfd_log_db_query (self, PQ_LOG_IS_COMPLETE, 0))
    perfd_log_db_exec (self,
                       "DROP VIEW log_info; DROP VIEW query_totals; DROP VIEW event_totals; %s",
                       PQ_LOG_COMPLETION ("TABLE", "VIEW"));
  if (!perfd_log_db_query (self, PQ_LOG_HAS_SPANS, 0))
    perfd_log_db_exec (self, "%s%s", PQ_LOG_SPANS ("TABLE", "VIEW"), PQ_LOG_TRIGGERS);
  perfd_log_db_exec (self, "COMMIT");
}

static int
keep_log_id (gpointer user_data, int n_columns, char **values, char **names)
{
  PerfdLogDb *self = user_data;

  g_free (self->log_id);
  self->log_id = g_strdup (values[0]);
  return SQLITE_OK;
}

static void
finalize_statement (gpointer statement)
{
  sqlite3_finalize (statement);
}

void
perfd_log_db_open (PerfdLogDb *self, const char *path)
{
  int code;

  self->statements = g_hash_table_new_full (NULL, NULL, NULL, finalize_statement);
  perfd_log_files_init (&self->files);
  prepare_file (self, path);
  if (self->error != NULL)
    return;

  code =
      sqlite3_open_v2 (path, &self->sqlite,
                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE, NULL);
  if (code != SQLITE_OK)
    {
      perfd_log_db_fail (self, code);
      return;
    }
  sqlite3_busy_timeout (self->sqlite, BUSY_TIMEOUT_MS);
  sqlite3_commit_hook (self->sqlite, forbid_commit_if_cut, self);

  /* With less than FULL a power cut could take back ids that an exporter has already sent. */
  perfd_log_db_exec (self, "PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST; "
                           "PRAGMA temp_store = MEMORY");
  if (is_blank (self))
    create_tables (self, path);
  perfd_log_db_check_version (self);
  if (!perfd_log_db_query (self, "SELECT quick_check = 'ok' FROM pragma_quick_check", 0))
    perfd_log_db_fail (self, SQLITE_CORRUPT);
  perfd_log_db_exec (self, "PRAGMA journal_mode = WAL");
  complete_schema (self);
  if (self->error != NULL)
    return;

  perfd_log_files_note (&self->files, self->sqlite);
  code = sqlite3_exec (self->sqlite, "SELECT log_id FROM state", keep_log_id, self, NULL);
  if (code != SQLITE_OK)
    perfd_log_db_fail (self, code);
}

void
perfd_log_db_close (PerfdLogDb *self)
{
  g_clear_pointer (&self->statements, g_hash_table_unref);
  if (self->sqlite != NULL &&
      (self->error != NULL || perfd_log_db_check_files (self) == PERFD_LOG_FILES_CUT))
    sqlite3_db_config (self->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  g_clear_pointer (&self->sqlite, sqlite3_close);
  g_clear_pointer (&self->log_id, g_free);
  g_clear_error (&self->error);
}
