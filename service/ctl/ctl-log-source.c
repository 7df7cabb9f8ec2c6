/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-log-source.h"

#include "ctl-output.h"
#include "pq-client.h"
#include "pq-totals.h"

/* The log is readable without perfqd, so one that hangs must not be waited for. */
#define ASK_TIMEOUT_MS 3000

#define SYSTEM_STATE_DIR "/var/lib"

/* The first release cannot be asked to write, and does so about four times a second. */
#define UNASKED_WRITE_US (400 * G_TIME_SPAN_MILLISECOND)

static void
flush_log (GDBusConnection *bus)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = pq_client_call (bus, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE,
                                               "FlushLog", NULL, "()", &error);

  if (g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD))
    g_usleep (UNASKED_WRITE_US);
  else if (reply == NULL)
    ctl_warn ("The query log may lack the latest results: %s", error->message);
}

static gboolean
is_same_path (const char *one, const char *other)
{
  g_autofree char *left = realpath (one, NULL);
  g_autofree char *right = realpath (other, NULL);

  return left != NULL && g_strcmp0 (left, right) == 0;
}

/* Returns perfqd's log, or NULL if no perfqd answers. It first has it write what it holds, unless
 * that is another file than @given (nullable). */
static char *
ask_service (const CtlOptions *options, const char *given)
{
  GDBusConnection *bus = pq_client_connect (&options->bus, NULL);
  g_autoptr (GVariant) properties = NULL;
  char *path = NULL;

  pq_client_set_unattended (ASK_TIMEOUT_MS);
  if (bus != NULL)
    properties = pq_client_get_properties (bus, PERFQ_RESULTS_INTERFACE, NULL);
  if (properties != NULL && g_variant_lookup (properties, "LogPath", "s", &path) &&
      (given == NULL || is_same_path (given, path)))
    flush_log (bus);
  pq_client_disconnect (&bus);
  return path;
}

/* A log that perfqd has open has a WAL. Any other is read without a word on the bus. */
static gboolean
may_be_live (const char *path)
{
  g_autofree char *real = realpath (path, NULL);
  g_autofree char *wal = g_strconcat (real != NULL ? real : path, "-wal", NULL);

  return g_file_test (wal, G_FILE_TEST_EXISTS);
}

char *
ctl_log_file_locate (const CtlOptions *options, const char *given)
{
  g_autofree char *path = NULL;

  if (given == NULL || may_be_live (given))
    path = ask_service (options, given);
  if (given != NULL)
    return g_strdup (given);
  if (path != NULL && *path != '\0')
    return g_steal_pointer (&path);

  if (path != NULL)
    ctl_warn ("perfqd runs with --no-log, so no new results are logged.");
  return g_build_filename (options->bus.system ? SYSTEM_STATE_DIR : g_get_user_state_dir (),
                           "perfq", "query-log.db", NULL);
}

PqLogFile *
ctl_log_file_find (const CtlOptions *options, const char *given, GError **error)
{
  g_autofree char *path = ctl_log_file_locate (options, given);

  return pq_log_file_open (path, error);
}

void
ctl_log_file_report_removed (PqLogFile *self, const PqFilter *filter)
{
  g_autoptr (sqlite3_stmt) oldest =
      pq_log_file_prepare (self, "SELECT id, start_ns FROM query_log ORDER BY id LIMIT 1", NULL);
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

void
ctl_log_file_report_gaps (PqLogFile *self, gint64 since_ns, gint64 until_ns)
{
  g_autoptr (sqlite3_stmt) missing = pq_log_file_prepare (
      self,
      "SELECT sum(n) FROM (SELECT sum(count) AS n FROM query_totals "
      "WHERE minute_ns >= ?1 AND minute_ns < ?2 UNION ALL "
      "SELECT sum(count) FROM merged_query_totals WHERE since_ns >= ?1 AND since_ns < ?2 UNION ALL "
      "SELECT -count(*) FROM query_log WHERE start_ns >= ?1 AND start_ns < ?2)",
      NULL);
  g_autoptr (PqTotals) totals = pq_totals_new (self, &(PqFilter){ 0 }, NULL);
  PqPeriod period = { since_ns, until_ns };

  if (totals == NULL || !pq_totals_widen (totals, &period, NULL))
    return;

  sqlite3_bind_int64 (missing, 1, period.since_ns);
  sqlite3_bind_int64 (missing, 2, period.until_ns);
  if (sqlite3_step (missing) == SQLITE_ROW && sqlite3_column_int64 (missing, 0) > 0)
    ctl_warn ("The log lacks %lld row%s from around that time, so queries may be missing "
              "here. " PQ_ROWS_ADVICE,
              sqlite3_column_int64 (missing, 0), ctl_plural (sqlite3_column_int64 (missing, 0)));
}

void
ctl_cursor_report_removed (PqCursor *cursor, const char *fate)
{
  guint64 n_removed = pq_cursor_take_n_removed (cursor);

  if (n_removed > 0)
    ctl_warn ("The log's size cap removed %" G_GUINT64_FORMAT " rows before they could be %s. "
              "A larger --log-size of perfqd keeps them for longer.",
              n_removed, fate);
}
