/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-totals.h"

#include "pq-cursor.h"

/* One statement, so that a minute's counts and its events are of the same moment. */
#define SELECT_TOTALS(condition)                                                                   \
  "SELECT app, name, NULL, count, estimated_count, wall_sum_ns, wall_max_ns, 0, 0, 0, NULL, "      \
  "uid, NULL, NULL, overflow, id FROM query_totals WHERE " condition " UNION ALL "                 \
  "SELECT app, name, event, count, sum, self_count, self_sum, scaled_count, partial_count, "       \
  "flags, missing, uid, unit, scale, overflow, id FROM event_totals WHERE " condition

#define SELECT_MINUTE SELECT_TOTALS ("minute_ns = ?1 AND app = coalesce(?2, app)")

/* The id of a total that the size cap has removed can return in a later minute. */
#define SELECT_BY_ID SELECT_TOTALS ("id = ?1 AND minute_ns >= ?2 AND minute_ns < ?3")

#define SELECT_EDGE                                                                                \
  "SELECT minute_ns FROM query_totals WHERE minute_ns >= ?1 AND minute_ns < ?2 ORDER BY minute_ns"

struct _PqTotals
{
  PqLogFile *file;
  const PqFilter *filter;
  sqlite3_stmt *minute; /* (owned) */
  sqlite3_stmt *by_id;  /* (owned) */
  sqlite3_stmt *first;  /* (owned) */
  sqlite3_stmt *last;   /* (owned) */
  GHashTable *ranks;    /* (owned) an event's name to its place from the catalogue's end */
};

static gboolean
resolve_pid (PqLogFile *file, PqFilter *filter, GError **error)
{
  g_autoptr (GArray) no_conditions = g_array_new (FALSE, FALSE, sizeof (PqCondition));
  const PqFilter by_pid = { filter->app, filter->pid, .until_ns = G_MAXINT64,
                            .conditions = no_conditions };
  g_autoptr (PqCursor) cursor = pq_cursor_new (file, &by_pid, FALSE, error);
  const PqResult *result;

  if (cursor == NULL)
    return FALSE;

  pq_cursor_seek_backward (cursor, 0, file->last_id);
  if ((result = pq_cursor_next (cursor)) != NULL)
    {
      g_free (filter->app);
      filter->app = g_strdup (result->app);
    }
  filter->pid = 0;
  return pq_cursor_check (cursor, error);
}

/* The file has events by the alphabet, but a narrow window should keep the everyday ones. */
static GHashTable *
rank_events (void)
{
  g_autoptr (GPtrArray) events = perfq_list_events ();
  GHashTable *ranks = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < events->len; i++)
    g_hash_table_insert (ranks, g_strdup (perf_event_info_get_name (events->pdata[i])),
                         GINT_TO_POINTER (events->len - i));
  return ranks;
}

static int
compare_events (gconstpointer a, gconstpointer b, gpointer ranks)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (ranks, ((const PqRowEvent *) b)->name)) -
         GPOINTER_TO_INT (g_hash_table_lookup (ranks, ((const PqRowEvent *) a)->name));
}

static void
sort_events (gpointer data, gpointer ranks)
{
  PqRow *row = data;

  g_qsort_with_data (row->events, (int) row->n_events, sizeof (PqRowEvent), compare_events, ranks);
}

PqTotals *
pq_totals_new (PqLogFile *file, PqFilter *filter, GError **error)
{
  g_autoptr (PqTotals) self = g_new0 (PqTotals, 1);

  self->file = file;
  self->filter = filter;
  self->ranks = rank_events ();
  if ((filter->pid != 0 && !resolve_pid (file, filter, error)) ||
      (self->minute = pq_log_file_prepare (file, SELECT_MINUTE, error)) == NULL ||
      (self->by_id = pq_log_file_prepare (file, SELECT_BY_ID, error)) == NULL ||
      (self->first = pq_log_file_prepare (file, SELECT_EDGE " LIMIT 1", error)) == NULL ||
      (self->last = pq_log_file_prepare (file, SELECT_EDGE " DESC LIMIT 1", error)) == NULL)
    return NULL;
  return g_steal_pointer (&self);
}

void
pq_totals_free (PqTotals *self)
{
  sqlite3_finalize (self->minute);
  sqlite3_finalize (self->by_id);
  sqlite3_finalize (self->first);
  sqlite3_finalize (self->last);
  g_hash_table_unref (self->ranks);
  g_free (self);
}

gboolean
pq_totals_find_minute (PqTotals *self,
                       gint64 since_ns,
                       gint64 until_ns,
                       gboolean last,
                       gint64 *minute_ns,
                       GError **error)
{
  sqlite3_stmt *statement = last ? self->last : self->first;

  sqlite3_bind_int64 (statement, 1, since_ns);
  sqlite3_bind_int64 (statement, 2, until_ns);
  *minute_ns = sqlite3_step (statement) == SQLITE_ROW ? sqlite3_column_int64 (statement, 0) : -1;
  return pq_log_file_finish (self->file, statement, error);
}

gboolean
pq_totals_get_start (PqTotals *self, gint64 *since_ns, GError **error)
{
  g_autoptr (sqlite3_stmt) statement =
      pq_log_file_prepare (self->file, "SELECT totals_since_ns FROM log_info", error);

  if (statement == NULL)
    return FALSE;
  *since_ns = sqlite3_step (statement) == SQLITE_ROW ? sqlite3_column_int64 (statement, 0) : 0;
  return pq_log_file_finish (self->file, statement, error);
}

static guint64
get_count (sqlite3_stmt *line, int column)
{
  return (guint64) sqlite3_column_int64 (line, column);
}

static void
add_wall (sqlite3_stmt *line, PqRow *row)
{
  const PqRow minute = {
    .count = get_count (line, 3),
    .estimated_count = get_count (line, 4),
    .wall_sum_ns = get_count (line, 5),
    .wall_max_ns = get_count (line, 6),
  };

  pq_row_add_wall (row, &minute);
}

static void
add_event (sqlite3_stmt *line, PqRow *row)
{
  const char *missing = pq_column_text (line, 10);
  const PqRowEvent event = {
    .name = pq_column_text (line, 2),
    .unit = pq_column_text (line, 12),
    .scale = sqlite3_column_double (line, 13),
    .flags = get_count (line, 9),
    .missing = *missing != '\0' ? pq_status_from_string (missing) : 0,
    .total = { get_count (line, 3), get_count (line, 4) },
    .self = { get_count (line, 5), get_count (line, 6) },
    .n_scaled = get_count (line, 7),
    .n_partial = get_count (line, 8),
  };

  pq_row_add_event (row, &event);
}

static gboolean
is_event (sqlite3_stmt *line)
{
  return sqlite3_column_type (line, 2) != SQLITE_NULL;
}

static PqRow
peek_key (sqlite3_stmt *line)
{
  return (PqRow){
    .app = pq_column_text (line, 0),
    .name = pq_column_text (line, 1),
    .uid = (guint32) get_count (line, 11),
    .overflow = get_count (line, 14) != 0,
  };
}

static PqRow *
start_row (sqlite3_stmt *line, gint64 since_ns)
{
  const PqRow key = peek_key (line);
  PqRow *row = pq_row_new (&key);

  row->first_ns = (guint64) since_ns;

  return row;
}

static void
add_line (sqlite3_stmt *line, PqRow *row)
{
  if (is_event (line))
    add_event (line, row);
  else
    add_wall (line, row);
}

static void
note_id (GHashTable *ids, PqRow *row, gint64 id)
{
  GArray *own = g_hash_table_lookup (ids, row);

  if (own == NULL)
    {
      own = g_array_new (FALSE, FALSE, sizeof (gint64));
      g_hash_table_insert (ids, row, own);
    }
  g_array_append_val (own, id);
}

static gboolean
add_minute (PqTotals *self, PqStatistics *sums, gint64 minute_ns, GHashTable *ids, GError **error)
{
  sqlite3_stmt *line = self->minute;

  sqlite3_bind_int64 (line, 1, minute_ns);
  sqlite3_bind_text (line, 2, self->filter->app, -1, SQLITE_STATIC);
  while (sqlite3_step (line) == SQLITE_ROW)
    {
      const PqRow key = peek_key (line);
      PqRow *row = g_hash_table_lookup (sums->index, &key);

      if (row == NULL && !pq_filter_accepts_name (self->filter, key.name))
        continue;
      if (row == NULL)
        {
          row = start_row (line, (gint64) sums->since_ns);
          pq_statistics_add (sums, row);
        }

      add_line (line, row);
      if (ids != NULL && !is_event (line))
        note_id (ids, row, sqlite3_column_int64 (line, 15));
    }
  return pq_log_file_finish (self->file, line, error);
}

PqStatistics *
pq_totals_sum (PqTotals *self, gint64 since_ns, gint64 until_ns, GHashTable *ids, GError **error)
{
  g_autoptr (PqStatistics) sums = pq_statistics_new ();
  gint64 minute_ns = since_ns - 1;

  sums->since_ns = (guint64) since_ns;
  sums->now_ns = (guint64) until_ns;
  while (pq_totals_find_minute (self, minute_ns + 1, until_ns, FALSE, &minute_ns, error))
    {
      if (minute_ns < 0)
        {
          g_ptr_array_foreach (sums->rows, sort_events, self->ranks);
          return g_steal_pointer (&sums);
        }
      if (!add_minute (self, sums, minute_ns, ids, error))
        break;
    }
  return NULL;
}

gboolean
pq_totals_sum_again (PqTotals *self,
                     gint64 since_ns,
                     gint64 until_ns,
                     const gint64 *ids,
                     guint n_ids,
                     GPtrArray *rows,
                     GError **error)
{
  sqlite3_stmt *line = self->by_id;
  g_autoptr (PqRow) row = NULL;

  sqlite3_bind_int64 (line, 2, since_ns);
  sqlite3_bind_int64 (line, 3, until_ns);
  for (guint i = 0; i < n_ids; i++)
    {
      sqlite3_bind_int64 (line, 1, ids[i]);
      while (sqlite3_step (line) == SQLITE_ROW)
        {
          if (row == NULL)
            row = start_row (line, since_ns);
          add_line (line, row);
        }
      if (!pq_log_file_finish (self->file, line, error))
        return FALSE;
    }

  if (row != NULL)
    {
      sort_events (row, self->ranks);
      g_ptr_array_add (rows, g_steal_pointer (&row));
    }
  return TRUE;
}
