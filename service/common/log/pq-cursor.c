/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-cursor.h"

#include "pq-lineage.h"
#include "pq-log-parse.h"

/* A transaction of about a millisecond, and under 64 MiB of the largest rows. */
#define PAGE_ROWS 256

/* Rows with scaled values each have a status of their own. */
#define MAX_CACHED_SHAPES 256

#define SELECT_ROWS                                                                                \
  "SELECT id, start_ns, wall_ns, app, pid, uid, name, query_id, parent_query_id, sample_every, "   \
  "events, self_events, status, units, labels FROM query_log WHERE id BETWEEN ?1 AND ?2 ORDER BY " \
  "id"

/* A row whose JSON has not been read yet. */
typedef struct
{
  PqResult result;
  const char *events;
  const char *self_events;
  const char *status;
  const char *units;
  const char *labels;
} Row;

struct _PqCursor
{
  PqLogFile *file;
  const PqFilter *filter;
  gboolean use_self;
  PqLineage *lineage;     /* (owned) (nullable) if the filter has labels */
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

  GHashTable *shapes; /* (owned) the status and units columns to their PqLogShape */
  PqLogShape *shape;  /* that of @parsed */
  const Row *parsed;  /* (nullable) the latest row of @page to be read */
  guint64 values[PQ_MAX_EVENTS];
  guint64 self_values[PQ_MAX_EVENTS];
  GStrv labels; /* (owned) (nullable) */
};

PqCursor *
pq_cursor_new (PqLogFile *file, const PqFilter *filter, gboolean use_self, GError **error)
{
  g_autoptr (PqCursor) self = g_new0 (PqCursor, 1);

  self->file = file;
  self->filter = filter;
  self->use_self = use_self;
  self->texts = g_string_chunk_new (64 * 1024);
  self->shapes =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) pq_log_shape_free);
  if ((self->forward = pq_log_file_prepare (file, SELECT_ROWS, error)) == NULL ||
      (self->backward = pq_log_file_prepare (file, SELECT_ROWS " DESC", error)) == NULL ||
      (filter->n_labels > 0 &&
       (self->lineage = pq_lineage_read (file, filter, NULL, error)) == NULL))
    return NULL;

  pq_cursor_seek (self, 0, file->last_id);
  return g_steal_pointer (&self);
}

void
pq_cursor_free (PqCursor *self)
{
  sqlite3_finalize (self->forward);
  sqlite3_finalize (self->backward);
  g_clear_error (&self->error);
  g_clear_pointer (&self->lineage, pq_lineage_free);
  g_string_chunk_free (self->texts);
  g_hash_table_unref (self->shapes);
  g_clear_pointer (&self->labels, g_strfreev);
  g_free (self);
}

void
pq_cursor_seek (PqCursor *self, gint64 first, gint64 last)
{
  self->reversed = FALSE;
  self->first = first;
  self->last = last;
  self->next = self->n_rows = 0;
}

void
pq_cursor_seek_backward (PqCursor *self, gint64 first, gint64 last)
{
  pq_cursor_seek (self, first, last);
  self->reversed = TRUE;
}

static const char *
keep_text (PqCursor *self, sqlite3_stmt *statement, int column)
{
  return g_string_chunk_insert (self->texts, pq_column_text (statement, column));
}

static void
keep_row (PqCursor *self, sqlite3_stmt *statement, gint64 id)
{
  const PqFilter *filter = self->filter;
  gint64 start_ns = sqlite3_column_int64 (statement, 1);
  guint32 pid = (guint32) sqlite3_column_int64 (statement, 4);

  if (start_ns < filter->since_ns ||
      (start_ns >= filter->until_ns && filter->until_ns != G_MAXINT64) ||
      !pq_filter_accepts_app (filter, pq_column_text (statement, 3), pid) ||
      !pq_filter_accepts_name (filter, pq_column_text (statement, 6)) ||
      (self->lineage != NULL && !pq_lineage_has_labels (self->lineage, id)))
    return;

  self->page[self->n_rows++] = (Row){
    .result.row = id,
    .result.start_ns = (guint64) start_ns,
    .result.wall_ns = (guint64) sqlite3_column_int64 (statement, 2),
    .result.app = keep_text (self, statement, 3),
    .result.pid = pid,
    .result.uid = (guint32) sqlite3_column_int64 (statement, 5),
    .result.name = keep_text (self, statement, 6),
    .result.id = (guint64) sqlite3_column_int64 (statement, 7),
    .result.parent_id = (guint64) sqlite3_column_int64 (statement, 8),
    .result.sample_every = (guint) sqlite3_column_int64 (statement, 9),
    .events = keep_text (self, statement, 10),
    .self_events = keep_text (self, statement, 11),
    .status = keep_text (self, statement, 12),
    .units = keep_text (self, statement, 13),
    .labels = keep_text (self, statement, 14),
  };
}

/* Ids have no gaps but those that the size cap makes. */
static void
pass_over (PqCursor *self, gint64 next_id)
{
  if (self->first > 0)
    self->n_removed += (guint64) (self->reversed ? self->last - next_id : next_id - self->first);
}

static void
fetch_page (PqCursor *self)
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

  if (pq_log_file_finish (self->file, statement, &self->error) && n_fetched < PAGE_ROWS)
    {
      pass_over (self, self->reversed ? self->first - 1 : self->last + 1);
      self->first = self->last + 1;
    }
}

static PqLogShape *
find_shape (PqCursor *self, const Row *row)
{
  g_autofree char *key = NULL;
  PqLogShape *shape;

  if (self->parsed != NULL && g_str_equal (row->status, self->parsed->status) &&
      g_str_equal (row->units, self->parsed->units))
    return self->shape;

  key = g_strconcat (row->status, row->units, NULL);
  if ((shape = g_hash_table_lookup (self->shapes, key)) != NULL)
    return shape;

  if (g_hash_table_size (self->shapes) == MAX_CACHED_SHAPES)
    g_hash_table_remove_all (self->shapes);
  if ((shape = pq_log_parse_shape (row->status, row->units)) != NULL)
    g_hash_table_insert (self->shapes, g_steal_pointer (&key), shape);
  return shape;
}

static gboolean
parse_row (PqCursor *self, Row *row)
{
  PqLogShape *shape = find_shape (self, row);

  self->shape = shape;
  self->parsed = row;
  g_clear_pointer (&self->labels, g_strfreev);

  if (shape == NULL ||
      !pq_log_parse_values (shape->schema, shape->status, row->events, self->values) ||
      !pq_log_parse_values (shape->schema, shape->self_status, row->self_events,
                            self->self_values) ||
      (!g_str_equal (row->labels, "{}") &&
       (self->labels = pq_log_parse_labels (row->labels)) == NULL))
    {
      g_set_error (&self->error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "Row %" G_GINT64_FORMAT " of the query log %s is damaged.", row->result.row,
                   self->file->path);
      return FALSE;
    }

  row->result.schema = shape->schema;
  row->result.total = (PqValues){ self->values, shape->status, shape->flags, shape->coverage };
  row->result.self = (PqValues){ self->self_values, shape->self_status, shape->flags };
  row->result.labels = (const PqLabel *) self->labels;
  if (self->labels != NULL)
    row->result.n_labels = MIN (g_strv_length (self->labels) / 2, PQ_MAX_LABELS);
  return TRUE;
}

const PqResult *
pq_cursor_next (PqCursor *self)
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
          pq_result_passes (&row->result, self->filter->conditions, self->use_self))
        return &row->result;
    }
  return NULL;
}

gboolean
pq_cursor_check (PqCursor *self, GError **error)
{
  if (self->error != NULL)
    g_propagate_error (error, g_error_copy (self->error));
  return self->error == NULL;
}

guint64
pq_cursor_take_n_removed (PqCursor *self)
{
  guint64 n_removed = self->n_removed;

  self->n_removed = 0;
  return n_removed;
}
