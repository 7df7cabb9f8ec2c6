/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-clickhouse.h"

#include "ctl-clickhouse-row.h"
#include "ctl-follow.h"
#include "ctl-log-source.h"
#include "ctl-output.h"
#include "ctl-place.h"

/* About 10,000 rows. It is also the most that a crash can repeat. */
#define BATCH_BYTES (8 * 1024 * 1024)

/* ClickHouse refuses an insert into more than 100 partitions. */
#define BATCH_DATES 100

typedef struct
{
  const PqFilter *filter;
  CtlClickhouseServer *server;
  gboolean from_start;
  CtlPlace *place; /* (owned) (nullable) */
  guint64 n_sent;
  gsize max_bytes; /* of a request, lowered once the server has refused a larger one */
} Export;

/* Where a row ends in a batch. */
typedef struct
{
  gint64 id;
  gsize end;
} RowEnd;

static gboolean
find_place (Export *self, PqLogFile *file, GError **error)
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
 * A lower limit is kept only if it has helped, since an outage can look like a refusal. */
static gboolean
send_in_parts (Export *self, GString *body, const RowEnd *ends, guint n_rows, GError **error)
{
  gsize max_bytes = self->max_bytes;
  guint n_done = 0;

  while (n_done < n_rows)
    {
      gsize start = n_done > 0 ? ends[n_done - 1].end : 0;
      guint last = n_done;
      g_autoptr (GBytes) part = NULL;
      g_autoptr (GError) cause = NULL;

      while (last + 1 < n_rows && ends[last + 1].end - start <= max_bytes)
        last++;
      part = g_bytes_new_static (body->str + start, ends[last].end - start);

      if (ctl_clickhouse_server_insert (self->server, part, &cause))
        {
          self->n_sent += last + 1 - n_done;
          self->max_bytes = max_bytes;
          n_done = last + 1;
          if (!ctl_place_move (self->place, ends[last].id, error))
            return FALSE;
        }
      else if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE) && last > n_done)
        max_bytes = g_bytes_get_size (part) / 2;
      else
        {
          if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE))
            g_prefix_error (&cause, "Row %" G_GINT64_FORMAT " alone, of %zu bytes, is too large. ",
                            ends[last].id, g_bytes_get_size (part));
          g_propagate_error (error, g_steal_pointer (&cause));
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
send_batch (Export *self, PqLogFile *file, PqCursor *cursor, GError **error)
{
  g_autoptr (CtlClickhouseRows) rows = ctl_clickhouse_rows_new (file->log_id);
  g_autoptr (GString) body = g_string_new (NULL);
  g_autoptr (GArray) ends = g_array_new (FALSE, FALSE, sizeof (RowEnd));
  const PqResult *result = NULL;

  while (body->len < BATCH_BYTES && ctl_clickhouse_rows_count_dates (rows) < BATCH_DATES &&
         (result = pq_cursor_next (cursor)) != NULL)
    {
      ctl_clickhouse_rows_append (rows, result, body);
      g_array_append_vals (ends, &(RowEnd){ result->row, body->len }, 1);
    }
  if (!send_in_parts (self, body, (const RowEnd *) ends->data, ends->len, error))
    return FALSE;

  ctl_cursor_report_removed (cursor, "sent");
  return pq_cursor_check (cursor, error) &&
         (result != NULL || ctl_place_move (self->place, file->last_id, error));
}

static gboolean
send_round (PqLogFile *file, gpointer user_data, GError **error)
{
  Export *self = user_data;
  g_autoptr (PqCursor) cursor = NULL;

  if (!find_place (self, file, error) || !ctl_clickhouse_server_prepare (self->server, error) ||
      (cursor = pq_cursor_new (file, self->filter, FALSE, error)) == NULL)
    return FALSE;

  pq_cursor_seek (cursor, self->place->last_id + 1, file->last_id);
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
  Export self = { &options->filter, server, from_start, .max_bytes = G_MAXSIZE };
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
