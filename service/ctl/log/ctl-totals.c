/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-totals.h"

#include "ctl-cursor.h"
#include "ctl-row-json.h"
#include "pq-format.h"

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

struct _CtlTotals
{
  CtlLogFile *file;
  const CtlFilter *filter;
  sqlite3_stmt *minute; /* (owned) */
  sqlite3_stmt *by_id;  /* (owned) */
  sqlite3_stmt *first;  /* (owned) */
  sqlite3_stmt *last;   /* (owned) */
  GHashTable *ranks;    /* (owned) an event's interned name to its place from the catalogue's end */
};

static gboolean
resolve_pid (CtlLogFile *file, CtlFilter *filter, GError **error)
{
  g_autoptr (GArray) no_conditions = g_array_new (FALSE, FALSE, sizeof (CtlCondition));
  const CtlFilter by_pid = { filter->app, filter->pid, .until_ns = G_MAXINT64,
                             .conditions = no_conditions };
  g_autoptr (CtlCursor) cursor = ctl_cursor_new (file, &by_pid, FALSE, error);
  const CtlRecord *record;

  if (cursor == NULL)
    return FALSE;

  ctl_cursor_seek_backward (cursor, 0, file->last_id);
  if ((record = ctl_cursor_next (cursor)) != NULL)
    {
      g_free (filter->app);
      filter->app = g_strdup (record->app);
    }
  filter->pid = 0;
  return ctl_cursor_check (cursor, error);
}

/* The file has events by the alphabet, but a narrow window should keep the everyday ones. */
static GHashTable *
rank_events (void)
{
  g_autoptr (GPtrArray) events = perfq_list_events ();
  GHashTable *ranks = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < events->len; i++)
    g_hash_table_insert (ranks,
                         (gpointer) g_intern_string (perf_event_info_get_name (events->pdata[i])),
                         GINT_TO_POINTER (events->len - i));
  return ranks;
}

static int
compare_events (gconstpointer a, gconstpointer b, gpointer ranks)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (ranks, ((const CtlRowEvent *) b)->name)) -
         GPOINTER_TO_INT (g_hash_table_lookup (ranks, ((const CtlRowEvent *) a)->name));
}

static void
sort_events (gpointer row, gpointer ranks)
{
  g_array_sort_with_data (((CtlRow *) row)->events, compare_events, ranks);
}

CtlTotals *
ctl_totals_new (CtlLogFile *file, CtlFilter *filter, GError **error)
{
  g_autoptr (CtlTotals) self = g_new0 (CtlTotals, 1);

  self->file = file;
  self->filter = filter;
  self->ranks = rank_events ();
  if ((filter->pid != 0 && !resolve_pid (file, filter, error)) ||
      (self->minute = ctl_log_file_prepare (file, SELECT_MINUTE, error)) == NULL ||
      (self->by_id = ctl_log_file_prepare (file, SELECT_BY_ID, error)) == NULL ||
      (self->first = ctl_log_file_prepare (file, SELECT_EDGE " LIMIT 1", error)) == NULL ||
      (self->last = ctl_log_file_prepare (file, SELECT_EDGE " DESC LIMIT 1", error)) == NULL)
    return NULL;
  return g_steal_pointer (&self);
}

void
ctl_totals_free (CtlTotals *self)
{
  sqlite3_finalize (self->minute);
  sqlite3_finalize (self->by_id);
  sqlite3_finalize (self->first);
  sqlite3_finalize (self->last);
  g_hash_table_unref (self->ranks);
  g_free (self);
}

gboolean
ctl_totals_find_minute (CtlTotals *self,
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
  return ctl_log_file_finish (self->file, statement, error);
}

gboolean
ctl_totals_get_start (CtlTotals *self, gint64 *since_ns, GError **error)
{
  g_autoptr (sqlite3_stmt) statement =
      ctl_log_file_prepare (self->file, "SELECT totals_since_ns FROM log_info", error);

  if (statement == NULL)
    return FALSE;
  *since_ns = sqlite3_step (statement) == SQLITE_ROW ? sqlite3_column_int64 (statement, 0) : 0;
  return ctl_log_file_finish (self->file, statement, error);
}

static guint64
get_count (sqlite3_stmt *line, int column)
{
  return (guint64) sqlite3_column_int64 (line, column);
}

static void
add_wall (sqlite3_stmt *line, CtlRow *row)
{
  const CtlRow minute = {
    .count = get_count (line, 3),
    .estimated_count = get_count (line, 4),
    .wall_sum_ns = get_count (line, 5),
    .buckets = row->buckets, /* there are none */
  };

  ctl_row_add_wall (row, &minute);
  row->wall_max_ns = MAX (row->wall_max_ns, get_count (line, 6));
}

static void
note_missing (CtlRow *row, const char *event, const char *status)
{
  g_auto (GVariantBuilder) builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  const char *known;

  if (g_variant_lookup (row->missing, event, "&s", &known))
    return;

  for (gsize i = 0; i < g_variant_n_children (row->missing); i++)
    {
      g_autoptr (GVariant) entry = g_variant_get_child_value (row->missing, i);

      g_variant_builder_add_value (&builder, entry);
    }
  g_variant_builder_add (&builder, "{ss}", event,
                         perf_event_status_to_string (pq_status_from_string (status)));
  g_variant_unref (row->missing);
  row->missing = g_variant_ref_sink (g_variant_builder_end (&builder));
}

static void
add_event (sqlite3_stmt *line, CtlRow *row)
{
  const char *missing = ctl_column_text (line, 10);
  const CtlRowEvent event = {
    .name = g_intern_string (ctl_column_text (line, 2)),
    .unit = g_intern_string (ctl_column_text (line, 12)),
    .scale = sqlite3_column_double (line, 13),
    .total = { get_count (line, 3), get_count (line, 4) },
    .self = { get_count (line, 5), get_count (line, 6) },
    .n_scaled = get_count (line, 7),
    .n_partial = get_count (line, 8),
  };

  ctl_row_add_event (row, &event);
  ctl_row_find_event (row, event.name)->flags |= get_count (line, 9);
  if (*missing != '\0' && g_utf8_validate (event.name, -1, NULL))
    note_missing (row, event.name, missing);
}

static gboolean
is_event (sqlite3_stmt *line)
{
  return sqlite3_column_type (line, 2) != SQLITE_NULL;
}

static CtlRow
peek_key (sqlite3_stmt *line)
{
  return (CtlRow){
    .app = (char *) ctl_column_text (line, 0),
    .name = (char *) ctl_column_text (line, 1),
    .uid = (guint32) get_count (line, 11),
    .overflow = get_count (line, 14) != 0,
  };
}

static CtlRow *
start_row (sqlite3_stmt *line, gint64 since_ns)
{
  const CtlRow key = peek_key (line);
  CtlRow *row = ctl_row_new (key.app, key.name);

  row->uid = key.uid;
  row->overflow = key.overflow;
  row->first_ns = (guint64) since_ns;
  row->missing = g_variant_ref_sink (g_variant_new ("a{ss}", NULL));
  return row;
}

static void
add_line (sqlite3_stmt *line, CtlRow *row)
{
  if (is_event (line))
    add_event (line, row);
  else
    add_wall (line, row);
}

static void
note_id (GHashTable *ids, CtlRow *row, gint64 id)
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
add_minute (CtlTotals *self, CtlStatistics *sums, gint64 minute_ns, GHashTable *ids, GError **error)
{
  sqlite3_stmt *line = self->minute;

  sqlite3_bind_int64 (line, 1, minute_ns);
  sqlite3_bind_text (line, 2, self->filter->app, -1, SQLITE_STATIC);
  while (sqlite3_step (line) == SQLITE_ROW)
    {
      const CtlRow key = peek_key (line);
      CtlRow *row = g_hash_table_lookup (sums->index, &key);

      if (row == NULL && !ctl_filter_accepts_name (self->filter, key.name))
        continue;
      if (row == NULL)
        {
          row = start_row (line, (gint64) sums->since_ns);
          ctl_statistics_add (sums, row);
        }

      add_line (line, row);
      if (ids != NULL && !is_event (line))
        note_id (ids, row, sqlite3_column_int64 (line, 15));
    }
  return ctl_log_file_finish (self->file, line, error);
}

CtlStatistics *
ctl_totals_sum (CtlTotals *self, gint64 since_ns, gint64 until_ns, GHashTable *ids, GError **error)
{
  g_autoptr (CtlStatistics) sums = ctl_statistics_new ();
  gint64 minute_ns = since_ns - 1;

  sums->since_ns = (guint64) since_ns;
  sums->now_ns = (guint64) until_ns;
  while (ctl_totals_find_minute (self, minute_ns + 1, until_ns, FALSE, &minute_ns, error))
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
ctl_totals_sum_again (CtlTotals *self,
                      gint64 since_ns,
                      gint64 until_ns,
                      const gint64 *ids,
                      guint n_ids,
                      GPtrArray *rows,
                      GError **error)
{
  sqlite3_stmt *line = self->by_id;
  g_autoptr (CtlRow) row = NULL;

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
      if (!ctl_log_file_finish (self->file, line, error))
        return FALSE;
    }

  if (row != NULL)
    {
      sort_events (row, self->ranks);
      g_ptr_array_add (rows, g_steal_pointer (&row));
    }
  return TRUE;
}

gboolean
ctl_totals_check_fields (const CtlFilter *filter,
                         const CtlField *sort,
                         GArray *columns,
                         GError **error)
{
  guint kinds = sort != NULL ? 1U << sort->kind : 0;

  for (guint i = 0; i < filter->conditions->len; i++)
    kinds |= 1U << g_array_index (filter->conditions, CtlCondition, i).field.kind;
  for (guint i = 0; columns != NULL && i < columns->len; i++)
    kinds |= 1U << g_array_index (columns, CtlField, i).kind;

  if (kinds & (1U << CTL_FIELD_P50 | 1U << CTL_FIELD_P95 | 1U << CTL_FIELD_P99))
    return ctl_usage_error (
        error, "The log's totals have no percentiles. Use “mean” or “max”, or “perfqctl stats”.");
  return TRUE;
}

void
ctl_totals_add_key_json (GString *json, const CtlRow *row)
{
  pq_json_add_string (json, "app", row->app);
  pq_json_add_count (json, "uid", row->uid);
  pq_json_add_string (json, "name", row->name);
  pq_json_add_boolean (json, "overflow", row->overflow);
}

void
ctl_totals_add_json (GString *json, const CtlRow *row)
{
  pq_json_add_count (json, "count", row->count);
  pq_json_add_count (json, "estimated_count", row->estimated_count);
  pq_json_add_count (json, "wall_sum_ns", row->wall_sum_ns);
  pq_json_add_count (json, "wall_mean_ns", row->wall_sum_ns / row->count);
  pq_json_add_count (json, "wall_max_ns", row->wall_max_ns);
  ctl_row_add_events_json (json, row);
}
