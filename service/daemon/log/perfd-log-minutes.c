/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-minutes.h"

/* One minute's totals may take this part of the cap, so that many minutes fit. */
#define MINUTE_SHARE 16

/* Roughly what a total takes: its texts are in an index too, and it has several events. */
#define TOTAL_BYTES(n_totals, text_bytes) (400 * (n_totals) + 2 * (text_bytes))

#define SELECT_USAGE                                                                               \
  "SELECT count(*), sum(length(CAST(app || name AS BLOB))) FROM minutes WHERE minute_ns = ?1"

void
perfd_log_minutes_forget (PerfdLogMinutes *self)
{
  g_clear_pointer (&self->app, g_free);
}

gsize
perfd_log_minutes_estimate (const PerfdLogTotal *total)
{

  return TOTAL_BYTES (1 + total->row.n_events / 4, strlen (total->row.name));
}

/* @sql may use only the first parts of the key. */
static gboolean
run_with_key (PerfdLogMinutes *self,
              const char *sql,
              const PerfdLogTotal *key,
              guint n_columns,
              gint64 *columns)
{
  sqlite3_stmt *statement = perfd_log_db_prepare (self->db, sql);

  sqlite3_bind_int64 (statement, 1, key->minute_ns);
  sqlite3_bind_int64 (statement, 2, key->row.uid);
  perfd_log_bind_text (statement, 3, key->row.app);
  /* The schema says why. */
  if (!key->row.overflow && g_str_equal (key->row.name, PQ_ROW_OTHER))
    sqlite3_bind_blob (statement, 4, key->row.name, (int) strlen (key->row.name), SQLITE_STATIC);
  else
    perfd_log_bind_text (statement, 4, key->row.name);
  return perfd_log_db_run (self->db, statement, n_columns, columns);
}

static PerfdLogUsage
get_usage (PerfdLogMinutes *self, const char *sql, const PerfdLogTotal *key)
{
  gint64 columns[2];

  run_with_key (self, sql, key, 2, columns);
  return (PerfdLogUsage){ columns[0], TOTAL_BYTES (columns[0], columns[1]) };
}

static void
update_usage (PerfdLogMinutes *self, const PerfdLogTotal *key)
{
  if (self->app == NULL || self->minute_ns != key->minute_ns)
    self->minute_usage = get_usage (self, SELECT_USAGE, key);
  else if (self->uid == key->row.uid && g_str_equal (self->app, key->row.app))
    return;

  self->app_usage = get_usage (self, SELECT_USAGE " AND uid = ?2 AND app = ?3", key);
  self->minute_ns = key->minute_ns;
  self->uid = key->row.uid;
  g_free (self->app);
  self->app = g_strdup (key->row.app);
}

/* Returns the id of the file's total, or 0 if there is none and @may_create is FALSE. */
static gint64
find_total (PerfdLogMinutes *self, const PerfdLogTotal *key, gboolean may_create)
{
  gint64 bytes = TOTAL_BYTES (1, (gint64) (strlen (key->row.app) + strlen (key->row.name)));
  gint64 id;

  if (run_with_key (self,
                    "SELECT id FROM minutes WHERE (minute_ns, uid, app, name) = (?1, ?2, ?3, ?4)",
                    key, 1, &id) ||
      !may_create)
    return id;

  run_with_key (self, "INSERT INTO minutes VALUES (NULL, ?1, ?2, ?3, ?4, 0, 0, 0, 0)", key, 0,
                NULL);
  self->minute_usage.bytes += bytes;
  self->app_usage.bytes += bytes;
  self->app_usage.n_totals++;
  return sqlite3_last_insert_rowid (self->db->sqlite);
}

/* An application may take half of what the others have left of a minute's share. */
static gint64
choose_total (PerfdLogMinutes *self, const PerfdLogTotal *total)
{
  PerfdLogTotal key = *total;
  gint64 id = find_total (self, &key, FALSE);
  gint64 left;

  if (id != 0)
    return id;

  update_usage (self, &key);
  left = (gint64) self->max_bytes / MINUTE_SHARE - self->minute_usage.bytes;
  if (self->app_usage.n_totals < PERFD_LOG_NAMES_PER_MINUTE && self->app_usage.bytes < left)
    return find_total (self, &key, TRUE);

  key.row.name = PQ_ROW_OTHER;
  key.row.overflow = TRUE;
  if ((id = find_total (self, &key, left > 0 || self->app_usage.n_totals > 0)) != 0)
    return id;

  key.row.app = PQ_ROW_OTHER;
  key.row.uid = PERFD_LOG_OTHER_UID;
  return find_total (self, &key, TRUE);
}

static void
add_event_total (PerfdLogMinutes *self, gint64 id, const PqRowEvent *event)
{
  /* clang-format off */
  sqlite3_stmt *statement = perfd_log_db_prepare (self->db,
    "INSERT INTO minute_events VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13) "
    "ON CONFLICT DO UPDATE SET count = count + ?3, " PERFD_LOG_ADD ("sum", "?4") ", max = max(max, ?5), "
    "self_count = self_count + ?6, " PERFD_LOG_ADD ("self_sum", "?7") ", scaled_count = scaled_count + ?8, "
    "partial_count = partial_count + ?9, missing = coalesce(?10, missing), flags = flags | ?11");
  /* clang-format on */

  sqlite3_bind_int64 (statement, 1, id);
  perfd_log_bind_text (statement, 2, event->name);
  perfd_log_bind_count (statement, 3, event->total.count);
  perfd_log_bind_count (statement, 4, event->total.sum);
  perfd_log_bind_count (statement, 5, event->total.max);
  perfd_log_bind_count (statement, 6, event->self.count);
  perfd_log_bind_count (statement, 7, event->self.sum);
  perfd_log_bind_count (statement, 8, event->n_scaled);
  perfd_log_bind_count (statement, 9, event->n_partial);
  perfd_log_bind_text (statement, 10,
                       event->missing ? perf_event_status_to_string (event->missing) : NULL);
  perfd_log_bind_count (statement, 11, event->flags);
  perfd_log_bind_text (statement, 12, event->unit);
  sqlite3_bind_double (statement, 13, event->scale);
  perfd_log_db_run (self->db, statement, 0, NULL);
}

void
perfd_log_minutes_add (PerfdLogMinutes *self, const PerfdLogTotal *total)
{
  const PqRow *row = &total->row;
  gint64 id = choose_total (self, total);
  sqlite3_stmt *statement;

  /* clang-format off */
  statement = perfd_log_db_prepare (self->db,
    "UPDATE minutes SET count = count + ?2, " PERFD_LOG_ADD ("estimated_count", "?3") ", "
    PERFD_LOG_ADD ("wall_sum_ns", "?4") ", wall_max_ns = max(wall_max_ns, ?5) WHERE id = ?1");
  /* clang-format on */
  sqlite3_bind_int64 (statement, 1, id);
  perfd_log_bind_count (statement, 2, row->count);
  perfd_log_bind_count (statement, 3, row->estimated_count);
  perfd_log_bind_count (statement, 4, row->wall_sum_ns);
  perfd_log_bind_count (statement, 5, row->wall_max_ns);
  perfd_log_db_run (self->db, statement, 0, NULL);

  for (guint i = 0; i < row->n_events; i++)
    add_event_total (self, id, &row->events[i]);
}
