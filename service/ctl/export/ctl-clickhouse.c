/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-clickhouse.h"

#include "ctl-clickhouse-row.h"
#include "ctl-cursor.h"
#include "ctl-follow.h"
#include "ctl-output.h"
#include "ctl-place.h"

/* About 10,000 rows. It is also the most that a crash can repeat. */
#define BATCH_BYTES (8 * 1024 * 1024)

/* ClickHouse refuses an insert into more than 100 partitions. */
#define BATCH_DATES 100

typedef struct
{
  const CtlFilter *filter;
  CtlClickhouseServer *server;
  gboolean from_start;
  CtlPlace *place; /* (owned) (nullable) */
  guint64 n_sent;
} Export;

static gboolean
find_place (Export *self, CtlLogFile *file, GError **error)
{
  if (self->place == NULL || !g_str_equal (self->place->log_id, file->log_id))
    {
      g_clear_pointer (&self->place, ctl_place_free);
      self->place = ctl_place_open (file->log_id, ctl_clickhouse_server_describe (self->server),
                                    self->filter, self->from_start, error);
      if (self->place == NULL)
        return FALSE;
      self->from_start = FALSE;
    }
  if (self->place->last_id <= file->last_id)
    return TRUE;

  ctl_warn (
      "The query log is shorter than it was, as if restored from a copy. Sending all of it again.");
  return ctl_place_move (self->place, 0, error);
}

/* The place moves only once the server has the rows, so a crash can repeat them but not lose them.
 */
static gboolean
send_batch (Export *self, CtlLogFile *file, CtlCursor *cursor, GError **error)
{
  g_autoptr (CtlClickhouseRows) rows = ctl_clickhouse_rows_new (file->log_id);
  g_autoptr (GString) body = g_string_new (NULL);
  const CtlRecord *record = NULL;
  gint64 last_id = self->place->last_id;
  guint n_rows = 0;

  while (body->len < BATCH_BYTES && ctl_clickhouse_rows_count_dates (rows) < BATCH_DATES &&
         (record = ctl_cursor_next (cursor)) != NULL)
    {
      ctl_clickhouse_rows_append (rows, record, body);
      last_id = record->row;
      n_rows++;
    }
  if (n_rows > 0 && !ctl_clickhouse_server_insert (self->server, body, error))
    return FALSE;

  self->n_sent += n_rows;
  ctl_cursor_report_removed (cursor, "sent");
  if (record == NULL && ctl_cursor_check (cursor, NULL))
    last_id = file->last_id;
  return ctl_place_move (self->place, last_id, error) && ctl_cursor_check (cursor, error);
}

static gboolean
send_round (CtlLogFile *file, gpointer user_data, GError **error)
{
  Export *self = user_data;
  g_autoptr (CtlCursor) cursor = NULL;

  if (!find_place (self, file, error) || !ctl_clickhouse_server_prepare (self->server, error) ||
      (cursor = ctl_cursor_new (file, self->filter, FALSE, error)) == NULL)
    return FALSE;

  ctl_cursor_seek (cursor, self->place->last_id + 1, file->last_id);
  while (self->place->last_id < file->last_id)
    if (!send_batch (self, file, cursor, error))
      return FALSE;
  return TRUE;
}

gboolean
ctl_clickhouse_export (const CtlOptions *options,
                       const char *log,
                       const CtlClickhouseTarget *target,
                       gboolean follow,
                       gboolean from_start,
                       GError **error)
{
  g_autoptr (CtlClickhouseServer) server = ctl_clickhouse_server_new (target, error);
  Export self = { &options->filter, server, from_start };
  gboolean ok;

  if (server == NULL)
    return FALSE;

  if (follow)
    ctl_warn ("Sending the query log to %s.", ctl_clickhouse_server_describe (server));
  ok = ctl_follow_log (options, log, follow, send_round, &self, error);
  if (ok || self.n_sent > 0)
    ctl_print_paragraph (CTL_STYLE_PLAIN, 0, "Sent %" G_GUINT64_FORMAT " row%s to %s.", self.n_sent,
                         self.n_sent == 1 ? "" : "s", ctl_clickhouse_server_describe (server));
  g_clear_pointer (&self.place, ctl_place_free);
  return ok;
}
