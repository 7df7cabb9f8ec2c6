/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-cursor.h"

#include "ctl-output.h"
#include "ctl-record-parse.h"

/* A transaction of about a millisecond, and under 64 MiB of the largest rows. */
#define PAGE_ROWS 256

/* Rows with scaled values each have a status of their own. */
#define MAX_CACHED_STATUSES 256

#define SELECT_ROWS                                                                                \
  "SELECT id, start_ns, wall_ns, app, pid, uid, name, query_id, parent_query_id, sample_every, "   \
  "events, self_events, status, units, labels FROM query_log WHERE id BETWEEN ?1 AND ?2 ORDER BY " \
  "id"

/* A row whose JSON has not been read yet. */
typedef struct
{
  CtlRecord record;
  const char *events;
  const char *self_events;
  const char *status;
  const char *units;
  const char *labels;
} Row;

struct _CtlCursor
{
  CtlLogFile *file;
  const CtlFilter *filter;
  gboolean use_self;
  sqlite3_stmt *forward;  /* (owned) */
  sqlite3_stmt *backward; /* (owned) */
  GError *error;          /* (owned) (nullable) */

  gboolean reversed;
  gint64 first; /* the ids that are still to be fetched */
  gint64 last;
  guint64 n_removed;

  GStringChunk *texts; /* (owned) of @page */
  Row page[PAGE_ROWS];
  guint n_rows;
  guint next;

  GHashTable *statuses; /* (owned) the status and units columns to an array of CtlRecordEvent */
  GArray *events;       /* those of @parsed */
  const Row *parsed;    /* (nullable) the latest row of @page to be read */
  guint64 values[CTL_RECORD_MAX_EVENTS];
  guint64 self_values[CTL_RECORD_MAX_EVENTS];
  GStrv labels; /* (owned) (nullable) */
};

CtlCursor *
ctl_cursor_new (CtlLogFile *file, const CtlFilter *filter, gboolean use_self, GError **error)
{
  g_autoptr (CtlCursor) self = g_new0 (CtlCursor, 1);

  self->file = file;
  self->filter = filter;
  self->use_self = use_self;
  self->texts = g_string_chunk_new (64 * 1024);
  self->statuses =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  if ((self->forward = ctl_log_file_prepare (file, SELECT_ROWS, error)) == NULL ||
      (self->backward = ctl_log_file_prepare (file, SELECT_ROWS " DESC", error)) == NULL)
    return NULL;

  ctl_cursor_seek (self, 0, file->last_id);
  return g_steal_pointer (&self);
}

void
ctl_cursor_free (CtlCursor *self)
{
  sqlite3_finalize (self->forward);
  sqlite3_finalize (self->backward);
  g_clear_error (&self->error);
  g_string_chunk_free (self->texts);
  g_hash_table_unref (self->statuses);
  g_clear_pointer (&self->labels, g_strfreev);
  g_free (self);
}

void
ctl_cursor_seek (CtlCursor *self, gint64 first, gint64 last)
{
  self->reversed = FALSE;
  self->first = first;
  self->last = last;
  self->next = self->n_rows = 0;
}

void
ctl_cursor_seek_backward (CtlCursor *self, gint64 first, gint64 last)
{
  ctl_cursor_seek (self, first, last);
  self->reversed = TRUE;
}

static const char *
keep_text (CtlCursor *self, sqlite3_stmt *statement, int column)
{
  return g_string_chunk_insert (self->texts, ctl_column_text (statement, column));
}

static void
keep_row (CtlCursor *self, sqlite3_stmt *statement, gint64 id)
{
  const CtlFilter *filter = self->filter;
  gint64 start_ns = sqlite3_column_int64 (statement, 1);
  guint32 pid = (guint32) sqlite3_column_int64 (statement, 4);

  if (start_ns < filter->since_ns ||
      (start_ns >= filter->until_ns && filter->until_ns != G_MAXINT64) ||
      !ctl_filter_accepts_app (filter, ctl_column_text (statement, 3), pid) ||
      !ctl_filter_accepts_name (filter, ctl_column_text (statement, 6)))
    return;

  self->page[self->n_rows++] = (Row){
    .record.row = id,
    .record.start_ns = start_ns,
    .record.wall_ns = (guint64) sqlite3_column_int64 (statement, 2),
    .record.app = keep_text (self, statement, 3),
    .record.pid = pid,
    .record.uid = (guint32) sqlite3_column_int64 (statement, 5),
    .record.name = keep_text (self, statement, 6),
    .record.id = (guint64) sqlite3_column_int64 (statement, 7),
    .record.parent_id = (guint64) sqlite3_column_int64 (statement, 8),
    .record.sample_every = (guint) sqlite3_column_int64 (statement, 9),
    .events = keep_text (self, statement, 10),
    .self_events = keep_text (self, statement, 11),
    .status = keep_text (self, statement, 12),
    .units = keep_text (self, statement, 13),
    .labels = keep_text (self, statement, 14),
  };
}

/* Ids have no gaps but those that the size cap makes. */
static void
pass_over (CtlCursor *self, gint64 next_id)
{
  if (self->first > 0)
    self->n_removed += (guint64) (self->reversed ? self->last - next_id : next_id - self->first);
}

static void
fetch_page (CtlCursor *self)
{
  sqlite3_stmt *statement = self->reversed ? self->backward : self->forward;
  guint n_fetched = 0;

  g_string_chunk_clear (self->texts);
  self->next = self->n_rows = 0;
  self->parsed = NULL;

  sqlite3_bind_int64 (statement, 1, self->first);
  sqlite3_bind_int64 (statement, 2, self->last);
  for (; n_fetched < PAGE_ROWS && sqlite3_step (statement) == SQLITE_ROW; n_fetched++)
    {
      gint64 id = sqlite3_column_int64 (statement, 0);

      keep_row (self, statement, id);
      pass_over (self, id);
      if (self->reversed)
        self->last = id - 1;
      else
        self->first = id + 1;
    }

  if (ctl_log_file_finish (self->file, statement, &self->error) && n_fetched < PAGE_ROWS)
    {
      pass_over (self, self->reversed ? self->first - 1 : self->last + 1);
      self->first = self->last + 1;
    }
}

static GArray *
get_events (CtlCursor *self, const Row *row)
{
  g_autofree char *key = NULL;
  GArray *events;

  if (self->parsed != NULL && g_str_equal (row->status, self->parsed->status) &&
      g_str_equal (row->units, self->parsed->units))
    return self->events;

  key = g_strconcat (row->status, row->units, NULL);
  if ((events = g_hash_table_lookup (self->statuses, key)) != NULL)
    return events;

  if (g_hash_table_size (self->statuses) == MAX_CACHED_STATUSES)
    g_hash_table_remove_all (self->statuses);
  if ((events = ctl_record_parse_events (row->status, row->units)) != NULL)
    g_hash_table_insert (self->statuses, g_steal_pointer (&key), events);
  return events;
}

static gboolean
parse_row (CtlCursor *self, Row *row)
{
  self->events = get_events (self, row);
  self->parsed = row;
  g_clear_pointer (&self->labels, g_strfreev);

  if (self->events == NULL ||
      !ctl_record_parse_values (self->events, row->events, FALSE, self->values) ||
      !ctl_record_parse_values (self->events, row->self_events, TRUE, self->self_values) ||
      (!g_str_equal (row->labels, "{}") &&
       (self->labels = ctl_record_parse_labels (row->labels)) == NULL))
    {
      g_set_error (&self->error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "Row %" G_GINT64_FORMAT " of the query log %s is damaged.", row->record.row,
                   self->file->path);
      return FALSE;
    }

  row->record.n_events = self->events->len;
  row->record.events = (const CtlRecordEvent *) self->events->data;
  row->record.values = self->values;
  row->record.self_values = self->self_values;
  row->record.labels = (const char *const *) self->labels;
  return TRUE;
}

const CtlRecord *
ctl_cursor_next (CtlCursor *self)
{
  while (self->error == NULL && (self->next < self->n_rows || self->first <= self->last))
    {
      Row *row;

      if (self->next == self->n_rows)
        {
          fetch_page (self);
          continue;
        }

      row = &self->page[self->next++];
      if (parse_row (self, row) &&
          ctl_record_passes (&row->record, self->filter->conditions, self->use_self))
        return &row->record;
    }
  return NULL;
}

gboolean
ctl_cursor_check (CtlCursor *self, GError **error)
{
  if (self->error != NULL)
    g_propagate_error (error, g_error_copy (self->error));
  return self->error == NULL;
}

void
ctl_cursor_report_removed (CtlCursor *self, const char *fate)
{
  if (self->n_removed > 0)
    ctl_warn ("The log's size cap removed %" G_GUINT64_FORMAT " rows before they could be %s. "
              "A larger --log-size of perfqd keeps them for longer.",
              self->n_removed, fate);
  self->n_removed = 0;
}
