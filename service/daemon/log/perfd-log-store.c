/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-store.h"

#include <glib/gstdio.h>

#include "perfd-log-cap.h"
#include "perfd-log-minutes.h"
#include "pq-result-json.h"

struct _PerfdLogStore
{
  char *path; /* (owned) */
  guint64 max_bytes;
  PerfdLogDb db;
  PerfdLogCap cap;
  PerfdLogMinutes minutes;
  GError *refusal; /* (owned) (nullable) stands until the file differs from @refused_file */
  GStatBuf refused_file;
  PerfdLogProgress added;
  PerfdLogProgress committed;

  /* These tell what an emptied file has taken with it. */
  gboolean was_cut;
  char *log_id; /* (owned) (nullable) */
  gint64 committed_id;

  /* These hold within a transaction. */
  gboolean in_transaction;
  gint64 last_id;
  GHashTable *shapes; /* (owned) status and units to the id of each shape in use */
  PqResult shape_row; /* a row of the current chunk that has @shape, if its schema is set */
  gint64 shape;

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
  self->minutes = (PerfdLogMinutes){ &self->db, max_bytes };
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
  g_free (self->log_id);
  g_clear_error (&self->refusal);
  g_hash_table_unref (self->shapes);
  perfd_log_minutes_forget (&self->minutes);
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
begin_transaction (PerfdLogStore *self)
{
  perfd_log_cap_begin (&self->cap);
  self->in_transaction = TRUE;
  self->last_id = perfd_log_db_query (&self->db, "SELECT last_id FROM state", 0);
  g_hash_table_remove_all (self->shapes);
  self->shape_row.schema = NULL;
  perfd_log_minutes_forget (&self->minutes);
}

static void
commit_transaction (PerfdLogStore *self)
{
  perfd_log_db_query (&self->db, "UPDATE state SET last_id = ?1", self->last_id);
  perfd_log_db_query (&self->db, "UPDATE shapes SET last_id = ?1 WHERE last_id > ?1",
                      self->last_id);
  perfd_log_cap_commit (&self->cap);
  self->in_transaction = FALSE;
  if (self->db.error != NULL)
    return;

  self->committed = self->added;
  self->committed_id = self->last_id;
}

/* Ids that an exporter may have sent are not given out again. */
static void
account_for_losses (PerfdLogStore *self)
{
  g_autofree char *path = g_filename_display_name (self->path);
  gint64 n_lost = self->committed_id - self->last_id;

  if (g_strcmp0 (self->log_id, self->db.log_id) != 0)
    {
      g_message ("The query log %s was emptied, so a new one begins.", path);
      return;
    }
  if (n_lost <= 0)
    return;

  g_message ("The query log %s has lost its latest %" G_GINT64_FORMAT
             " rows and their totals, because its -wal file was emptied.",
             path, n_lost);
  self->last_id = self->committed_id;
  self->added.lost_rows += MIN ((guint64) n_lost, self->added.rows - self->added.lost_rows);
}

static void
close_file (PerfdLogStore *self)
{
  self->was_cut |= perfd_log_db_check_files (&self->db) == PERFD_LOG_FILES_CUT;

  /* SQLite would leave a moved file without its latest rows, and their WAL to the next file. */
  perfd_log_cap_truncate_wal (&self->cap);
  perfd_log_db_close (&self->db);
}

static void
open_file (PerfdLogStore *self)
{
  close_file (self);
  perfd_log_db_open (&self->db, self->path);
  perfd_log_cap_init (&self->cap, &self->db, self->max_bytes);
  if (self->db.error != NULL)
    return;

  begin_transaction (self);
  if (self->was_cut && self->log_id != NULL && self->db.error == NULL)
    account_for_losses (self);
  commit_transaction (self);
  if (self->db.error != NULL)
    {
      self->cap.db = NULL;
      return;
    }

  self->was_cut = FALSE;
  g_free (self->log_id);
  self->log_id = g_strdup (self->db.log_id);
}

/* Leaves a transaction open that has room for about @bytes. */
static gboolean
reserve_room (PerfdLogStore *self, PerfdLogPart part, gsize bytes)
{
  while (self->db.error == NULL)
    {
      if (!self->in_transaction && perfd_log_db_check_files (&self->db) != PERFD_LOG_FILES_SOUND)
        open_file (self);
      else if (!self->in_transaction)
        begin_transaction (self);
      else if (perfd_log_cap_must_commit (&self->cap))
        commit_transaction (self);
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
    commit_transaction (self);
  if (self->db.error == NULL)
    return TRUE;

  self->added = self->committed;
  if (perfd_log_db_check_files (&self->db) == PERFD_LOG_FILES_CUT)
    {
      g_set_error_literal (error, PERFD_LOG_ERROR, PERFD_LOG_ERROR_PASSING,
                           "one of its files was emptied");
      close_file (self);
      return FALSE;
    }

  g_propagate_error (error, g_error_copy (self->db.error));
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

gboolean
perfd_log_store_probe (PerfdLogStore *self, GError **error)
{
  /* More than the cache holds, so that SQLite spills it to the WAL. */
  perfd_log_cap_begin (&self->cap);
  perfd_log_db_query (&self->db, "INSERT INTO state VALUES (zeroblob(?1), 0, 0)",
                      self->cap.transaction_bytes * 5 / 4);
  perfd_log_db_exec (&self->db, "ROLLBACK");
  return perfd_log_store_finish (self, error);
}

/* Checking a refused file again would read all of it. */
static gboolean
is_still_refused (PerfdLogStore *self)
{
  const GStatBuf *then = &self->refused_file;
  GStatBuf now;

  stat_file (self, &now);
  return self->refusal != NULL && now.st_size > 0 && now.st_ino == then->st_ino &&
         now.st_size == then->st_size &&
         memcmp (&now.st_ctim, &then->st_ctim, sizeof now.st_ctim) == 0;
}

gboolean
perfd_log_store_open (PerfdLogStore *self, GError **error)
{
  if (self->db.sqlite != NULL && perfd_log_db_check_files (&self->db) == PERFD_LOG_FILES_SOUND)
    return TRUE;
  if (is_still_refused (self))
    {
      g_propagate_error (error, g_error_copy (self->refusal));
      return FALSE;
    }

  g_clear_error (&self->refusal);
  open_file (self);

  /* Shrinks a file that is over the cap, before any row comes. */
  if (reserve_room (self, PERFD_LOG_PART_ROWS, 0))
    commit_transaction (self);
  perfd_log_cap_truncate_wal (&self->cap);
  return perfd_log_store_finish (self, error);
}

void
perfd_log_store_checkpoint (PerfdLogStore *self)
{
  perfd_log_cap_truncate_wal (&self->cap);
}

static void
bind_json (sqlite3_stmt *statement, int index, const GString *json)
{
  sqlite3_bind_text (statement, index, json->len > 0 ? json->str : NULL, (int) json->len,
                     SQLITE_STATIC);
}

gboolean
perfd_log_store_add_total (PerfdLogStore *self, const PerfdLogTotal *total)
{
  if (!reserve_room (self, PERFD_LOG_PART_TOTALS, perfd_log_minutes_estimate (total)))
    return FALSE;

  perfd_log_minutes_add (&self->minutes, total);
  self->added.totals++;
  return self->db.error == NULL;
}

static gboolean
has_own_status (const PqResult *row)
{
  return row->total.coverage != NULL;
}

/* Coverage differs from row to row, so a row that has any keeps its status to itself. */
static gint64
find_shape (PerfdLogStore *self, const PqResult *row)
{
  const PqResult *last = &self->shape_row;
  const char *status = "";
  g_autofree char *key = NULL;
  sqlite3_stmt *statement;

  /* In a chunk the self statuses and the flags follow the statuses directly. */
  if (last->schema == row->schema && has_own_status (last) == has_own_status (row) &&
      (has_own_status (row) ||
       memcmp (last->total.status, row->total.status, 3 * (gsize) row->schema->n_events) == 0))
    return self->shape;

  if (!has_own_status (row))
    {
      pq_json_add_log_status (g_string_truncate (self->status, 0), row);
      status = self->status->str;
    }
  pq_json_add_units (g_string_truncate (self->units, 0), NULL, row);
  key = g_strconcat (status, self->units->str, NULL);
  self->shape_row = *row;
  self->shape = (gint64) GPOINTER_TO_SIZE (g_hash_table_lookup (self->shapes, key));
  if (self->shape != 0)
    return self->shape;

  /* Until the commit its last row is not known, and it must not be removed. */
  statement = perfd_log_db_prepare (
      &self->db, "INSERT INTO shapes VALUES (NULL, ?1, ?2, 0x7fffffffffffffff) "
                 "ON CONFLICT DO UPDATE SET last_id = excluded.last_id RETURNING id");
  perfd_log_bind_text (statement, 1, status);
  bind_json (statement, 2, self->units);
  perfd_log_db_run (&self->db, statement, 1, &self->shape);
  self->cap.unmeasured_bytes += 2 * strlen (key);
  g_hash_table_insert (self->shapes, g_steal_pointer (&key), GSIZE_TO_POINTER (self->shape));
  return self->shape;
}

static void
add_row (PerfdLogStore *self, const PqResult *row)
{
  sqlite3_stmt *statement;
  gint64 shape;

  g_string_truncate (self->self_events, 0);
  g_string_truncate (self->status, 0);
  g_string_truncate (self->labels, 0);
  pq_json_add_counts (g_string_truncate (self->events, 0), NULL, row, FALSE);
  if (row->self.values != row->total.values)
    pq_json_add_counts (self->self_events, NULL, row, TRUE);
  if (has_own_status (row))
    pq_json_add_log_status (self->status, row);
  if (row->n_labels > 0)
    pq_json_add_labels (self->labels, NULL, row);

  if (!reserve_room (self, PERFD_LOG_PART_ROWS,
                     64 + strlen (row->app) + strlen (row->name) + self->events->len +
                         self->self_events->len + self->status->len + self->labels->len))
    return;

  shape = find_shape (self, row);
  statement = perfd_log_db_prepare (
      &self->db,
      "INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)");
  sqlite3_bind_int64 (statement, 1, ++self->last_id);
  perfd_log_bind_count (statement, 2, row->start_ns);
  perfd_log_bind_count (statement, 3, row->wall_ns);
  perfd_log_bind_text (statement, 4, row->app);
  perfd_log_bind_count (statement, 5, row->pid);
  perfd_log_bind_count (statement, 6, row->uid);
  sqlite3_bind_int64 (statement, 7, (gint64) row->id);
  sqlite3_bind_int64 (statement, 8, (gint64) row->parent_id);
  perfd_log_bind_count (statement, 9, row->sample_every);
  sqlite3_bind_int64 (statement, 10, shape);
  perfd_log_bind_text (statement, 11, row->name);
  bind_json (statement, 12, self->events);
  bind_json (statement, 13, self->self_events);
  perfd_log_bind_text (statement, 14, has_own_status (row) ? self->status->str : NULL);
  bind_json (statement, 15, self->labels);
  perfd_log_db_run (&self->db, statement, 0, NULL);
  self->added.rows++;
}

gboolean
perfd_log_store_add_chunk (PerfdLogStore *self, PerfdLogChunk *chunk)
{
  PqLabel labels[PQ_MAX_LABELS];
  PqResult row;

  self->shape_row.schema = NULL;
  while (self->db.error == NULL && perfd_log_chunk_next (chunk, &row, labels))
    add_row (self, &row);
  return self->db.error == NULL;
}
