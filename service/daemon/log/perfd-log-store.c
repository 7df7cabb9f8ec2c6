/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-store.h"

#include <glib/gstdio.h>

#include "perfd-log-cap.h"
#include "perfd-log-json.h"

/* One minute's totals may take this part of the cap, so that many minutes fit. */
#define MINUTE_SHARE 16

/* Roughly what a total takes: its texts are in an index too, and it has several events. */
#define TOTAL_BYTES(n_totals, text_bytes) (400 * (n_totals) + 2 * (text_bytes))

/* SQLite turns a sum that overflows into an inexact number. */
#define ADD(column, value) column " = min(" column " + " value ", 0x7fffffffffffffff)"

typedef struct
{
  gint64 n_totals;
  gint64 bytes;
} Usage;

struct _PerfdLogStore
{
  char *path; /* (owned) */
  guint64 max_bytes;
  PerfdLogDb db;
  PerfdLogCap cap;
  GError *refusal; /* (owned) (nullable) stands until the file differs from @refused_file */
  GStatBuf refused_file;
  PerfdLogProgress added;
  PerfdLogProgress committed;

  /* These hold within a transaction. */
  gboolean in_transaction;
  gint64 last_id;
  GHashTable *shapes;    /* (owned) status and units to the id of each shape in use */
  PerfdLogRow shape_row; /* a row of the current chunk that has @shape, if its schema is set */
  gint64 shape;
  gint64 usage_minute_ns; /* what @minute_usage is of, or -1 */
  GString *usage_app;     /* (owned) what @app_usage is of */
  Usage minute_usage;
  Usage app_usage;

  GString *events; /* (owned) these five are scratch space */
  GString *self_events;
  GString *status;
  GString *units;
  GString *labels;
};

PerfdLogStore *
perfd_log_store_new (const char *path, guint64 max_bytes)
{
  PerfdLogStore *self = g_new0 (PerfdLogStore, 1);

  self->path = g_strdup (path);
  self->max_bytes = max_bytes;
  self->shapes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->usage_app = g_string_new (NULL);
  self->events = g_string_new (NULL);
  self->self_events = g_string_new (NULL);
  self->status = g_string_new (NULL);
  self->units = g_string_new (NULL);
  self->labels = g_string_new (NULL);
  return self;
}

void
perfd_log_store_free (PerfdLogStore *self)
{
  perfd_log_db_close (&self->db);
  g_free (self->path);
  g_clear_error (&self->refusal);
  g_hash_table_unref (self->shapes);
  g_string_free (self->usage_app, TRUE);
  g_string_free (self->events, TRUE);
  g_string_free (self->self_events, TRUE);
  g_string_free (self->status, TRUE);
  g_string_free (self->units, TRUE);
  g_string_free (self->labels, TRUE);
  g_free (self);
}

PerfdLogProgress
perfd_log_store_get_progress (PerfdLogStore *self)
{
  return self->committed;
}

static void
begin (PerfdLogStore *self)
{
  perfd_log_cap_begin (&self->cap);
  self->in_transaction = TRUE;
  self->last_id = perfd_log_db_query (&self->db, "SELECT last_id FROM state", 0);
  g_hash_table_remove_all (self->shapes);
  self->shape_row.schema = NULL;
  self->usage_minute_ns = -1;
}

static void
commit (PerfdLogStore *self)
{
  perfd_log_db_query (&self->db, "UPDATE state SET last_id = ?1", self->last_id);
  perfd_log_db_query (&self->db, "UPDATE shapes SET last_id = ?1 WHERE last_id > ?1",
                      self->last_id);
  perfd_log_cap_commit (&self->cap);
  self->in_transaction = FALSE;
  if (self->db.error == NULL)
    self->committed = self->added;
}

/* Leaves a transaction open that has room for about @bytes. */
static gboolean
reserve (PerfdLogStore *self, PerfdLogPart part, gsize bytes)
{
  while (self->db.error == NULL)
    {
      if (!self->in_transaction)
        begin (self);
      else if (perfd_log_cap_must_commit (&self->cap))
        commit (self);
      else if (perfd_log_cap_reserve (&self->cap, part, bytes))
        break;
    }
  return self->db.error == NULL;
}

static void
stat_file (PerfdLogStore *self, GStatBuf *info)
{
  if (g_stat (self->path, info) != 0)
    *info = (GStatBuf){ 0 };
}

gboolean
perfd_log_store_finish (PerfdLogStore *self, GError **error)
{
  if (self->in_transaction)
    commit (self);
  if (self->db.error == NULL)
    return TRUE;

  g_propagate_error (error, g_error_copy (self->db.error));
  self->added = self->committed;
  if (self->db.error->code == PERFD_LOG_ERROR_REFUSED)
    {
      self->refusal = g_error_copy (self->db.error);
      perfd_log_db_close (&self->db);
      stat_file (self, &self->refused_file);
      return FALSE;
    }

  if (self->cap.db == NULL) /* it failed before it had been checked */
    perfd_log_db_close (&self->db);
  else if (!sqlite3_get_autocommit (self->db.sqlite))
    sqlite3_exec (self->db.sqlite, "ROLLBACK", NULL, NULL, NULL);
  g_clear_error (&self->db.error);
  return FALSE;
}

/* Checking a refused file again would read all of it. */
static gboolean
is_still_refused (PerfdLogStore *self)
{
  const GStatBuf *then = &self->refused_file;
  GStatBuf now;

  stat_file (self, &now);
  return self->refusal != NULL && now.st_ino == then->st_ino && now.st_size == then->st_size &&
         memcmp (&now.st_ctim, &then->st_ctim, sizeof now.st_ctim) == 0;
}

gboolean
perfd_log_store_open (PerfdLogStore *self, GError **error)
{
  if (self->db.sqlite != NULL && !perfd_log_db_has_moved (&self->db))
    return TRUE;
  if (is_still_refused (self))
    {
      g_propagate_error (error, g_error_copy (self->refusal));
      return FALSE;
    }

  /* SQLite would leave a moved file without its latest rows, and their WAL to the next file. */
  if (self->db.sqlite != NULL)
    perfd_log_cap_truncate_wal (&self->cap);

  g_clear_error (&self->refusal);
  perfd_log_db_close (&self->db);
  perfd_log_db_open (&self->db, self->path);
  perfd_log_cap_init (&self->cap, &self->db, self->max_bytes);

  /* Finds a lock, and shrinks a file that is over the cap, before any row comes. */
  if (reserve (self, PERFD_LOG_PART_ROWS, 0))
    commit (self);
  perfd_log_cap_truncate_wal (&self->cap);
  return perfd_log_store_finish (self, error);
}

static void
bind_count (sqlite3_stmt *statement, int index, guint64 count)
{
  sqlite3_bind_int64 (statement, index, (gint64) MIN (count, G_MAXINT64));
}

static void
bind_text (sqlite3_stmt *statement, int index, const char *text)
{
  sqlite3_bind_text (statement, index, text, -1, SQLITE_STATIC);
}

static void
bind_json (sqlite3_stmt *statement, int index, const GString *json)
{
  sqlite3_bind_text (statement, index, json->len > 0 ? json->str : NULL, (int) json->len,
                     SQLITE_STATIC);
}

static sqlite3_stmt *
prepare_with_key (PerfdLogStore *self, const char *sql, gint64 minute_ns, const char *app)
{
  sqlite3_stmt *statement = perfd_log_db_prepare (&self->db, sql);

  sqlite3_bind_int64 (statement, 1, minute_ns);
  bind_text (statement, 2, app);
  return statement;
}

static Usage
get_usage (PerfdLogStore *self, const char *sql, const PerfdLogTotal *total)
{
  gint64 columns[2];

  perfd_log_db_run (&self->db, prepare_with_key (self, sql, total->minute_ns, total->app), 2,
                    columns);
  return (Usage){ columns[0], TOTAL_BYTES (columns[0], columns[1]) };
}

#define SELECT_USAGE                                                                               \
  "SELECT count(*), sum(length(CAST(app || name AS BLOB))) FROM minutes WHERE minute_ns = ?1"

static void
update_usage (PerfdLogStore *self, const PerfdLogTotal *total)
{
  gboolean is_same_minute = self->usage_minute_ns == total->minute_ns;

  if (!is_same_minute)
    self->minute_usage = get_usage (self, SELECT_USAGE " AND ?2 NOT NULL", total);
  if (!is_same_minute || !g_str_equal (self->usage_app->str, total->app))
    self->app_usage = get_usage (self, SELECT_USAGE " AND app = ?2", total);
  self->usage_minute_ns = total->minute_ns;
  g_string_assign (self->usage_app, total->app);
}

/* Returns the id of the file's total, or 0 if there is none and @may_create is FALSE. */
static gint64
find_total (PerfdLogStore *self,
            gint64 minute_ns,
            const char *app,
            const char *name,
            gboolean may_create)
{
  gint64 bytes = TOTAL_BYTES (1, (gint64) (strlen (app) + strlen (name)));
  sqlite3_stmt *statement;
  gint64 id;

  statement = prepare_with_key (
      self, "SELECT id FROM minutes WHERE (minute_ns, app, name) = (?1, ?2, ?3)", minute_ns, app);
  bind_text (statement, 3, name);
  if (perfd_log_db_run (&self->db, statement, 1, &id) || !may_create)
    return id;

  statement = prepare_with_key (self, "INSERT INTO minutes VALUES (NULL, ?1, ?2, ?3, 0, 0, 0, 0)",
                                minute_ns, app);
  bind_text (statement, 3, name);
  perfd_log_db_run (&self->db, statement, 0, NULL);

  self->minute_usage.bytes += bytes;
  self->app_usage.bytes += bytes;
  self->app_usage.n_totals++;
  return sqlite3_last_insert_rowid (self->db.sqlite);
}

/* An application may take half of what the others have left of a minute's share. */
static gint64
choose_total (PerfdLogStore *self, const PerfdLogTotal *total)
{
  gint64 id = find_total (self, total->minute_ns, total->app, total->name, FALSE);
  gint64 left;

  if (id != 0)
    return id;

  update_usage (self, total);
  left = (gint64) self->max_bytes / MINUTE_SHARE - self->minute_usage.bytes;
  if (self->app_usage.n_totals < PERFD_LOG_NAMES_PER_MINUTE && self->app_usage.bytes < left)
    return find_total (self, total->minute_ns, total->app, total->name, TRUE);

  id = find_total (self, total->minute_ns, total->app, PERFD_LOG_OTHER,
                   left > 0 || self->app_usage.n_totals > 0);
  return id != 0 ? id : find_total (self, total->minute_ns, PERFD_LOG_OTHER, PERFD_LOG_OTHER, TRUE);
}

static void
add_event_total (PerfdLogStore *self, gint64 id, const char *name, const PerfdLogEventTotal *event)
{
  /* clang-format off */
  sqlite3_stmt *statement = perfd_log_db_prepare (&self->db,
    "INSERT INTO minute_events VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) "
    "ON CONFLICT DO UPDATE SET count = count + ?3, " ADD ("sum", "?4") ", max = max(max, ?5), "
    "self_count = self_count + ?6, " ADD ("self_sum", "?7") ", scaled_count = scaled_count + ?8, "
    "partial_count = partial_count + ?9, missing = coalesce(?10, missing), flags = flags | ?11");
  /* clang-format on */

  sqlite3_bind_int64 (statement, 1, id);
  bind_text (statement, 2, name);
  bind_count (statement, 3, event->count);
  bind_count (statement, 4, event->sum);
  bind_count (statement, 5, event->max);
  bind_count (statement, 6, event->self_count);
  bind_count (statement, 7, event->self_sum);
  bind_count (statement, 8, event->scaled);
  bind_count (statement, 9, event->partial);
  bind_text (statement, 10, event->missing ? perf_event_status_to_string (event->missing) : NULL);
  bind_count (statement, 11, event->flags);
  perfd_log_db_run (&self->db, statement, 0, NULL);
}

gboolean
perfd_log_store_add_total (PerfdLogStore *self, const PerfdLogTotal *total)
{
  guint n_events = total->schema != NULL ? total->schema->n_events : 0;
  sqlite3_stmt *statement;
  gint64 id;

  if (!reserve (self, PERFD_LOG_PART_TOTALS, TOTAL_BYTES (1 + n_events / 4, total->name_length)))
    return FALSE;

  id = choose_total (self, total);
  /* clang-format off */
  statement = perfd_log_db_prepare (&self->db,
    "UPDATE minutes SET count = count + ?2, " ADD ("estimated_count", "?3") ", "
    ADD ("wall_ns", "?4") ", max_wall_ns = max(max_wall_ns, ?5) WHERE id = ?1");
  /* clang-format on */
  sqlite3_bind_int64 (statement, 1, id);
  bind_count (statement, 2, total->count);
  bind_count (statement, 3, total->estimated_count);
  bind_count (statement, 4, total->wall_ns);
  bind_count (statement, 5, total->max_wall_ns);
  perfd_log_db_run (&self->db, statement, 0, NULL);

  for (guint i = 0; i < n_events; i++)
    add_event_total (self, id, total->schema->events[i].name, &total->events[i]);

  self->added.totals++;
  return self->db.error == NULL;
}

static gboolean
has_own_status (const PerfdLogRow *row)
{
  return row->coverage != NULL;
}

/* Coverage differs from row to row, so a row that has any keeps its status to itself. */
static gint64
find_shape (PerfdLogStore *self, const PerfdLogRow *row)
{
  const PerfdLogRow *last = &self->shape_row;
  const char *status = "";
  g_autofree char *key = NULL;
  sqlite3_stmt *statement;

  if (last->schema == row->schema && has_own_status (last) == has_own_status (row) &&
      (has_own_status (row) ||
       memcmp (last->status, row->status, 3 * (gsize) row->schema->n_events) == 0))
    return self->shape;

  if (!has_own_status (row))
    {
      perfd_log_json_status (self->status, row);
      status = self->status->str;
    }
  perfd_log_json_units (self->units, row->schema);
  key = g_strconcat (status, self->units->str, NULL);
  self->shape_row = *row;
  self->shape = (gint64) GPOINTER_TO_SIZE (g_hash_table_lookup (self->shapes, key));
  if (self->shape != 0)
    return self->shape;

  /* Until the commit its last row is not known, and it must not be removed. */
  statement = perfd_log_db_prepare (
      &self->db, "INSERT INTO shapes VALUES (NULL, ?1, ?2, 0x7fffffffffffffff) "
                 "ON CONFLICT DO UPDATE SET last_id = excluded.last_id RETURNING id");
  bind_text (statement, 1, status);
  bind_json (statement, 2, self->units);
  perfd_log_db_run (&self->db, statement, 1, &self->shape);
  self->cap.unmeasured_bytes += 2 * strlen (key);
  g_hash_table_insert (self->shapes, g_steal_pointer (&key), GSIZE_TO_POINTER (self->shape));
  return self->shape;
}

static void
add_row (PerfdLogStore *self, const PerfdLogRow *row)
{
  sqlite3_stmt *statement;
  gint64 shape;

  g_string_truncate (self->self_events, 0);
  g_string_truncate (self->status, 0);
  g_string_truncate (self->labels, 0);
  perfd_log_json_values (self->events, row->schema, row->values, row->status);
  if (row->self_values != NULL)
    perfd_log_json_values (self->self_events, row->schema, row->self_values, row->self_status);
  if (has_own_status (row))
    perfd_log_json_status (self->status, row);
  if (row->n_labels > 0)
    perfd_log_json_labels (self->labels, row);

  if (!reserve (self, PERFD_LOG_PART_ROWS,
                64 + strlen (row->app) + strlen (row->name) + self->events->len +
                    self->self_events->len + self->status->len + self->labels->len))
    return;

  shape = find_shape (self, row);
  statement = perfd_log_db_prepare (
      &self->db,
      "INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)");
  sqlite3_bind_int64 (statement, 1, ++self->last_id);
  bind_count (statement, 2, row->start_ns);
  bind_count (statement, 3, row->wall_ns);
  bind_text (statement, 4, row->app);
  bind_count (statement, 5, row->pid);
  bind_count (statement, 6, row->uid);
  sqlite3_bind_int64 (statement, 7, (gint64) row->id);
  sqlite3_bind_int64 (statement, 8, (gint64) row->parent_id);
  bind_count (statement, 9, row->sample_every);
  sqlite3_bind_int64 (statement, 10, shape);
  bind_text (statement, 11, row->name);
  bind_json (statement, 12, self->events);
  bind_json (statement, 13, self->self_events);
  bind_text (statement, 14, has_own_status (row) ? self->status->str : NULL);
  bind_json (statement, 15, self->labels);
  perfd_log_db_run (&self->db, statement, 0, NULL);
  self->added.rows++;
}

gboolean
perfd_log_store_add_chunk (PerfdLogStore *self, PerfdLogChunk *chunk)
{
  PerfdLogRow row;

  self->shape_row.schema = NULL;
  while (self->db.error == NULL && perfd_log_chunk_next (chunk, &row))
    add_row (self, &row);
  return self->db.error == NULL;
}
