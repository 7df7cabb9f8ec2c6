/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-log-file.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "ctl-output.h"
#include "ctl-service.h"
#include "pq-format.h"
#include "pq-log-schema.h"
#include "pq-mapping.h"

/* The log is readable without perfqd, so one that hangs must not be waited for. */
#define ASK_TIMEOUT_MS 3000

#define BUSY_TIMEOUT_MS 5000
#define SYSTEM_STATE_DIR "/var/lib"

#define EMPTIED "it was emptied while it was being read"

/* NULL if no perfqd answers. */
static char *
ask_service (const CtlOptions *options)
{
  GDBusConnection *bus = ctl_service_connect (options, NULL);
  g_autoptr (GVariant) properties = NULL;
  char *path = NULL;

  ctl_service_set_unattended (ASK_TIMEOUT_MS);
  if (bus != NULL)
    properties = ctl_service_get_properties (bus, PERFQ_RESULTS_INTERFACE, NULL);
  if (properties != NULL)
    g_variant_lookup (properties, "LogPath", "s", &path);
  ctl_service_disconnect (&bus);
  return path;
}

char *
ctl_log_file_locate (const CtlOptions *options, const char *given)
{
  g_autofree char *path = given != NULL ? g_strdup (given) : ask_service (options);

  if (given != NULL || (path != NULL && *path != '\0'))
    return g_steal_pointer (&path);

  if (path != NULL)
    ctl_warn ("perfqd runs with --no-log, so no new results are logged.");
  return g_build_filename (options->system ? SYSTEM_STATE_DIR : g_get_user_state_dir (), "perfq",
                           "query-log.db", NULL);
}

static gboolean
refuse (CtlLogFile *self, const char *cause, GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot read the query log %s: %s.",
               self->path, cause);
  return FALSE;
}

static gboolean
check (CtlLogFile *self, int code, GError **error)
{
  if (pq_mapping_count_faults () != self->n_mapping_faults)
    return refuse (self, EMPTIED, error);

  switch (code)
    {
    case SQLITE_OK:
      return TRUE;
    case SQLITE_BUSY:
      return refuse (self, "another program has it locked", error);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return refuse (self, "it is corrupt, or not a database", error);
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
      return refuse (
          self,
          "SQLite cannot make its -wal and -shm files beside it. Copy it to a folder of your own",
          error);
    default:
      return refuse (self, sqlite3_errmsg (self->sqlite), error);
    }
}

sqlite3_stmt *
ctl_log_file_prepare (CtlLogFile *self, const char *sql, GError **error)
{
  sqlite3_stmt *statement = NULL;

  if (!check (self, sqlite3_prepare_v2 (self->sqlite, sql, -1, &statement, NULL), error))
    g_clear_pointer (&statement, sqlite3_finalize);
  return statement;
}

/* perfqd begins a new log in an emptied file, and the rows of the two must not be mixed. */
static gboolean
check_same_log (CtlLogFile *self, GError **error)
{
  gboolean is_same = sqlite3_step (self->info) == SQLITE_ROW &&
                     g_str_equal (ctl_column_text (self->info, 0), self->log_id);

  return check (self, sqlite3_reset (self->info), error) &&
         (is_same || refuse (self, EMPTIED, error));
}

gboolean
ctl_log_file_finish (CtlLogFile *self, sqlite3_stmt *statement, GError **error)
{
  return check (self, sqlite3_reset (statement), error) &&
         (self->log_id == NULL || check_same_log (self, error));
}

void
ctl_log_file_report_removed (CtlLogFile *self, const CtlFilter *filter)
{
  g_autoptr (sqlite3_stmt) oldest =
      ctl_log_file_prepare (self, "SELECT id, start_ns FROM query_log ORDER BY id LIMIT 1", NULL);
  g_autofree char *time = NULL;

  if ((filter->since_ns == 0 && filter->until_ns == G_MAXINT64) ||
      sqlite3_step (oldest) != SQLITE_ROW || sqlite3_column_int64 (oldest, 0) == 1 ||
      sqlite3_column_int64 (oldest, 1) < filter->since_ns)
    return;

  time = pq_format_time (sqlite3_column_int64 (oldest, 1), "%F %T");
  ctl_warn ("The log's size cap has removed the rows before %s. “perfqctl log --totals” may "
            "reach further back.",
            time);
}

/* SQLite says “unable to open database file” whatever the cause. */
static gboolean
check_access (CtlLogFile *self, const char *path, GError **error)
{
  if (g_access (path, R_OK) == 0)
    return g_file_test (path, G_FILE_TEST_IS_REGULAR) ||
           refuse (self, "it is not a regular file", error);
  if (errno == ENOENT)
    return refuse (
        self, "there is no such file. perfqd makes it; --log or --system chooses another", error);
  if (errno == EACCES)
    return refuse (self, "only its owner and root may", error);
  return refuse (self, g_strerror (errno), error);
}

static gboolean
check_version (CtlLogFile *self, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = ctl_log_file_prepare (
      self, "SELECT * FROM pragma_application_id, pragma_user_version", error);

  if (statement == NULL)
    return FALSE;
  if (sqlite3_step (statement) != SQLITE_ROW)
    return ctl_log_file_finish (self, statement, error);
  if (sqlite3_column_int (statement, 0) != PERFD_LOG_APPLICATION_ID)
    return refuse (self, "it is empty, or another program's database", error);
  if (sqlite3_column_int (statement, 1) > PERFD_LOG_VERSION)
    return refuse (self, "it was written by a newer perfq", error);
  return TRUE;
}

/* A file that only an earlier perfqd has written gets today's views, on this connection alone. */
static gboolean
complete_schema (CtlLogFile *self, GError **error)
{
  static const char sql[] =
      "PRAGMA temp_store = MEMORY;" PERFD_LOG_COMPLETION ("TEMP VIEW", "TEMP VIEW");
  g_autoptr (sqlite3_stmt) statement = ctl_log_file_prepare (self, PERFD_LOG_IS_COMPLETE, error);
  gboolean is_complete;

  if (statement == NULL)
    return FALSE;

  is_complete = sqlite3_step (statement) == SQLITE_ROW && sqlite3_column_int (statement, 0) != 0;
  return ctl_log_file_finish (self, statement, error) &&
         (is_complete || check (self, sqlite3_exec (self->sqlite, sql, NULL, NULL, NULL), error));
}

static gboolean
read_info (CtlLogFile *self, GError **error)
{
  self->info = ctl_log_file_prepare (self, "SELECT log_id, last_id FROM log_info", error);
  if (self->info == NULL)
    return FALSE;
  if (sqlite3_step (self->info) != SQLITE_ROW)
    return ctl_log_file_finish (self, self->info, error) &&
           refuse (self, "its tables have been changed", error);

  self->log_id = g_strdup (ctl_column_text (self->info, 0));
  self->last_id = sqlite3_column_int64 (self->info, 1);
  return check (self, sqlite3_reset (self->info), error);
}

CtlLogFile *
ctl_log_file_open (const char *path, GError **error)
{
  /* SQLite gives a meaning of its own to “:memory:” and “file:”. */
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autoptr (CtlLogFile) self = g_new0 (CtlLogFile, 1);

  pq_mapping_guard_thread ();
  self->n_mapping_faults = pq_mapping_count_faults ();
  self->path = g_filename_display_name (absolute);
  if (!check_access (self, absolute, error) ||
      !check (self,
              sqlite3_open_v2 (absolute, &self->sqlite, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                               NULL),
              error))
    return NULL;

  sqlite3_busy_timeout (self->sqlite, BUSY_TIMEOUT_MS);
  if (!check_version (self, error) || !complete_schema (self, error) || !read_info (self, error))
    return NULL;
  return g_steal_pointer (&self);
}

CtlLogFile *
ctl_log_file_find (const CtlOptions *options, const char *given, GError **error)
{
  g_autofree char *path = ctl_log_file_locate (options, given);

  return ctl_log_file_open (path, error);
}

void
ctl_log_file_free (CtlLogFile *self)
{
  sqlite3_finalize (self->info);
  sqlite3_close_v2 (self->sqlite);
  g_free (self->path);
  g_free (self->log_id);
  g_free (self);
}
