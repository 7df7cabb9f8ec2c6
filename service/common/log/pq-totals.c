/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-totals.h"

#include "pq-cursor.h"

/* clang-format off */
#define SELECT_TOTALS(prefix, id, condition) \
  "SELECT app, name, NULL, count, estimated_count, wall_sum_ns, wall_max_ns, 0, 0, 0, NULL, " \
  "uid, NULL, NULL, overflow, " id " FROM " prefix "query_totals WHERE " condition " UNION ALL " \
  "SELECT app, name, event, count, sum, self_count, self_sum, scaled_count, partial_count, " \
  "flags, missing, uid, unit, scale, overflow, " id " FROM " prefix "event_totals WHERE " condition

/* One statement, so that a period's counts and events are of the same moment. The ids of merged
 * totals are made negative. */
#define SELECT_BOTH(of_minutes, of_merged) \
  SELECT_TOTALS ("", "id", "minute_ns >= ?1 AND minute_ns < ?2 AND " of_minutes) " UNION ALL " \
  SELECT_TOTALS ("merged_", "-id", "since_ns >= ?1 AND since_ns < ?2 AND " of_merged)

#define HAS_KEY "(?3 IS NULL OR app = ?3) AND (?4 IS NULL OR (name, uid, overflow) = (?4, ?5, ?6))"

#define SELECT_PERIOD SELECT_BOTH (HAS_KEY, HAS_KEY)

/* The id of a total that has gone can return in a later period. */
#define SELECT_BY_ID SELECT_BOTH ("id = ?3", "id = -?3")

#define SELECT_START(aggregate, hours) \
  "SELECT " aggregate "(since_ns) FROM merged_periods " \
  "WHERE hours = " hours " AND since_ns >= ?1 AND since_ns < ?2"

#define SELECT_EDGE(aggregate) \
  "SELECT " aggregate "(time) FROM (SELECT " aggregate "(minute_ns) AS time FROM query_totals " \
  "WHERE minute_ns >= ?1 AND minute_ns < ?2 " \
  "UNION ALL " SELECT_START (aggregate, "1") " UNION ALL " SELECT_START (aggregate, "24") ")"

#define SELECT_AROUND(hours) \
  "SELECT since_ns, until_ns FROM merged_periods WHERE hours = " hours " AND since_ns <= ?1 " \
  "AND since_ns > ?1 - " hours " * 3600000000000 AND until_ns > ?1"

#define SELECT_ENCLOSING SELECT_AROUND ("24") " UNION ALL " SELECT_AROUND ("1")
/* clang-format on */

struct _PqTotals
{
  PqLogFile *file;
  const PqFilter *filter;
  const PqRow *key;        /* (nullable) */
  sqlite3_stmt *period;    /* (owned) */
  sqlite3_stmt *by_id;     /* (owned) */
  sqlite3_stmt *first;     /* (owned) */
  sqlite3_stmt *last;      /* (owned) */
  sqlite3_stmt *enclosing; /* (owned) */
  GHashTable *ranks;       /* (owned) an event's name to its place from the catalogue's end */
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
      (self->enclosing = pq_log_file_prepare (file, SELECT_ENCLOSING, error)) == NULL ||
      (self->period = pq_log_file_prepare (file, SELECT_PERIOD, error)) == NULL ||
      (self->by_id = pq_log_file_prepare (file, SELECT_BY_ID, error)) == NULL ||
      (self->first = pq_log_file_prepare (file, SELECT_EDGE ("min"), error)) == NULL ||
      (self->last = pq_log_file_prepare (file, SELECT_EDGE ("max"), error)) == NULL)
    return NULL;
  return g_steal_pointer (&self);
}

void
pq_totals_free (PqTotals *self)
{
  sqlite3_finalize (self->period);
  sqlite3_finalize (self->enclosing);
  sqlite3_finalize (self->by_id);
  sqlite3_finalize (self->first);
  sqlite3_finalize (self->last);
  g_hash_table_unref (self->ranks);
  g_free (self);
}

void
pq_totals_set_key (PqTotals *self, const PqRow *key)
{
  self->key = key;
}

/* The day or hour that has @time_ns in it, or else the minute. */
static gboolean
find_enclosing (PqTotals *self, gint64 time_ns, PqPeriod *period, GError **error)
{
  sqlite3_stmt *statement = self->enclosing;

  sqlite3_bind_int64 (statement, 1, time_ns);
  if (sqlite3_step (statement) == SQLITE_ROW)
    *period =
        (PqPeriod){ sqlite3_column_int64 (statement, 0), sqlite3_column_int64 (statement, 1) };
  else
    *period = (PqPeriod){ pq_floor_minute (time_ns), pq_ceil_minute (time_ns + 1) };
  return pq_log_file_finish (self->file, statement, error);
}

gboolean
pq_totals_widen (PqTotals *self, PqPeriod *period, GError **error)
{
  PqPeriod first, last;

  if (period->until_ns <= period->since_ns)
    return TRUE;
  if (!find_enclosing (self, period->since_ns, &first, error) ||
      !find_enclosing (self, period->until_ns - 1, &last, error))
    return FALSE;

  *period = (PqPeriod){ first.since_ns, last.until_ns };
  return TRUE;
}

/* The first or the last period that starts within @within. */
static gboolean
find_edge (PqTotals *self, PqPeriod within, gboolean last, PqPeriod *found, GError **error)
{
  sqlite3_stmt *statement = last ? self->last : self->first;

  *found = (PqPeriod){ -1, -1 };
  sqlite3_bind_int64 (statement, 1, within.since_ns);
  sqlite3_bind_int64 (statement, 2, within.until_ns);
  if (sqlite3_step (statement) == SQLITE_ROW && sqlite3_column_type (statement, 0) != SQLITE_NULL)
    found->since_ns = sqlite3_column_int64 (statement, 0);
  return pq_log_file_finish (self->file, statement, error) &&
         (found->since_ns < 0 || find_enclosing (self, found->since_ns, found, error));
}

gboolean
pq_totals_find_period (PqTotals *self,
                       gint64 since_ns,
                       gint64 until_ns,
                       gboolean last,
                       PqPeriod *found,
                       GError **error)
{
  PqPeriod within = { since_ns, until_ns };

  return pq_totals_widen (self, &within, error) && find_edge (self, within, last, found, error);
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
start_row (sqlite3_stmt *line, PqPeriod period)
{
  const PqRow key = peek_key (line);
  PqRow *row = pq_row_new (&key);

  row->first_ns = (guint64) period.since_ns;
  row->last_ns = (guint64) period.until_ns;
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
add_period (PqTotals *self, PqStatistics *sums, PqPeriod period, GHashTable *ids, GError **error)
{
  const PqRow *only = self->key != NULL ? self->key : &(PqRow){ self->filter->app };
  sqlite3_stmt *line = self->period;

  sqlite3_bind_int64 (line, 1, period.since_ns);
  sqlite3_bind_int64 (line, 2, period.until_ns);
  sqlite3_bind_text (line, 3, only->app, -1, SQLITE_STATIC);
  sqlite3_bind_text (line, 4, only->name, -1, SQLITE_STATIC);
  sqlite3_bind_int64 (line, 5, only->uid);
  sqlite3_bind_int (line, 6, only->overflow);
  while (sqlite3_step (line) == SQLITE_ROW)
    {
      const PqRow key = peek_key (line);
      PqRow *row = g_hash_table_lookup (sums->index, &key);

      if (row == NULL && !pq_filter_accepts_name (self->filter, key.name))
        continue;
      if (row == NULL)
        {
          row = start_row (line, (PqPeriod){ (gint64) sums->since_ns, (gint64) sums->now_ns });
          pq_statistics_add (sums, row);
        }

      add_line (line, row);
      if (ids != NULL && !is_event (line))
        note_id (ids, row, sqlite3_column_int64 (line, 15));
    }
  return pq_log_file_finish (self->file, line, error);
}

/* Reads the next period into @sums, and moves *@position_ns past it. Totals only move into the
 * period that encloses them, so none was missed unless a merge has now crossed that position. */
static gboolean
add_next_period (PqTotals *self,
                 PqStatistics *sums,
                 gint64 *position_ns,
                 gboolean *is_overtaken,
                 GHashTable *ids,
                 GError **error)
{
  PqPeriod rest = { *position_ns, (gint64) sums->now_ns };
  PqPeriod next, around;

  if (!find_edge (self, rest, FALSE, &next, error) ||
      (next.since_ns >= 0 && !add_period (self, sums, next, ids, error)) ||
      !find_enclosing (self, rest.since_ns, &around, error))
    return FALSE;

  *is_overtaken = around.since_ns < rest.since_ns || next.until_ns > rest.until_ns;
  *position_ns = next.since_ns >= 0 ? next.until_ns : rest.until_ns;
  if (next.since_ns < 0 || *is_overtaken)
    return TRUE;

  if (!find_enclosing (self, next.since_ns, &around, error))
    return FALSE;
  *is_overtaken = around.since_ns != next.since_ns || around.until_ns != next.until_ns;
  return TRUE;
}

PqStatistics *
pq_totals_sum (PqTotals *self, gint64 since_ns, gint64 until_ns, GHashTable *ids, GError **error)
{
  g_autoptr (PqStatistics) sums = NULL;
  PqPeriod period = { since_ns, until_ns };
  gboolean is_overtaken = TRUE;

  while (is_overtaken)
    {
      if (!pq_totals_widen (self, &period, error))
        return NULL;
      if (ids != NULL)
        g_hash_table_remove_all (ids);
      g_clear_pointer (&sums, pq_statistics_free);
      sums = pq_statistics_new ();
      sums->since_ns = (guint64) period.since_ns;
      sums->now_ns = (guint64) period.until_ns;

      is_overtaken = FALSE;
      for (gint64 position_ns = period.since_ns; position_ns < period.until_ns && !is_overtaken;)
        if (!add_next_period (self, sums, &position_ns, &is_overtaken, ids, error))
          return NULL;
    }

  g_ptr_array_foreach (sums->rows, sort_events, self->ranks);
  return g_steal_pointer (&sums);
}

gboolean
pq_totals_sum_again (PqTotals *self,
                     PqPeriod period,
                     const gint64 *ids,
                     guint n_ids,
                     GPtrArray *rows,
                     GError **error)
{
  sqlite3_stmt *line = self->by_id;
  g_autoptr (PqRow) row = NULL;
  PqPeriod now = period;
  gboolean is_whole = TRUE;

  sqlite3_bind_int64 (line, 1, period.since_ns);
  sqlite3_bind_int64 (line, 2, period.until_ns);
  for (guint i = 0; i < n_ids && is_whole; i++)
    {
      sqlite3_bind_int64 (line, 3, ids[i]);
      for (is_whole = FALSE; sqlite3_step (line) == SQLITE_ROW; is_whole = TRUE)
        {
          if (row == NULL)
            row = start_row (line, period);
          add_line (line, row);
        }
      if (!pq_log_file_finish (self->file, line, error))
        return FALSE;
    }

  if (!pq_totals_widen (self, &now, error))
    return FALSE;
  if (row != NULL && is_whole && now.until_ns == period.until_ns)
    {
      sort_events (row, self->ranks);
      g_ptr_array_add (rows, g_steal_pointer (&row));
    }
  return TRUE;
}
