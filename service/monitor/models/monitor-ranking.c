/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-ranking.h"

#include "monitor-change.h"
#include "monitor-search.h"

void
monitor_ranking_clear (MonitorRanking *self)
{
  g_clear_pointer (&self->entries, g_array_unref);
  g_clear_pointer (&self->columns, monitor_columns_free);
  g_clear_pointer (&self->ranks, g_hash_table_unref);
  g_clear_pointer (&self->sums, monitor_sums_unref);
}

gboolean
monitor_row_is_of (const PqRow *row, const PqRow *app)
{
  return row->count > 0 &&
         (app == NULL || (row->uid == app->uid && g_str_equal (row->app, app->app)));
}

static PqField
get_field (const MonitorRanking *self, int column)
{
  int index = column & ~MONITOR_COLUMNS_COMPARED;
  PqFieldKind kind = index - MONITOR_SUMMARY_COLUMN;

  if (index < MONITOR_SUMMARY_COLUMN)
    return monitor_metrics_get (self->metrics, index)->field;
  return (PqField){ kind, "", kind == PQ_FIELD_COUNT ? "" : "ns", 1 };
}

/* The row of that name which a numeric column shows, or NULL. */
static const PqRow *
find_row (const MonitorRanking *self, const PqRow *row, int column)
{
  /* A table's columns follow its rows after a moment. */
  if ((self->sums->before != NULL) != ((column & MONITOR_COLUMNS_COMPARED) != 0))
    return NULL;
  if (column & MONITOR_COLUMNS_BEFORE)
    return pq_side_find (self->sums->before, row).row;
  if (column & MONITOR_COLUMNS_AFTER)
    return pq_side_find (self->sums->after, row).row;
  return row;
}

MonitorText
monitor_ranking_describe (const MonitorRanking *self, guint line, int column)
{
  const PqRow *row = g_array_index (self->entries, MonitorEntry, line).row;
  PqField field;

  if (column == MONITOR_COLUMN_APP)
    return monitor_describe_name (row->app);
  if (column == MONITOR_COLUMN_NAME)
    return monitor_describe_key (row);
  if ((row = find_row (self, row, column)) == NULL)
    return (MonitorText){ NULL };

  field = get_field (self, column);
  if (column & MONITOR_COLUMNS_CHANGE)
    return monitor_describe_change (self->sums, row, &field);
  return monitor_describe_row (row, &field, self->aggregate, self->use_self);
}

static int
compare_entries (gconstpointer left, gconstpointer right, gpointer user_data)
{
  const MonitorOrder *order = user_data;
  const MonitorEntry *a = left;
  const MonitorEntry *b = right;

  if (order->column == MONITOR_COLUMN_NAME)
    return monitor_order_apply (*order, strcasecmp (a->row->name, b->row->name));
  if (order->column == MONITOR_COLUMN_APP)
    return monitor_order_apply (*order, strcasecmp (a->row->app, b->row->app));
  return monitor_order_numbers (*order, a->number, b->number);
}

static double
rank_change (MonitorRanking *self, const PqRow *row, const PqField *field)
{
  double *rank = g_hash_table_lookup (self->ranks, row);

  if (rank == NULL)
    {
      rank = g_new (double, 1);
      *rank = monitor_change_get_rank (self->sums, row, field);
      g_hash_table_insert (self->ranks, (gpointer) row, rank);
    }
  return *rank;
}

static void
sort_entries (MonitorRanking *self)
{
  const int column = MAX (self->order.column, 0);
  const PqField field = get_field (self, column);

  for (guint i = 0; i < self->entries->len; i++)
    {
      MonitorEntry *entry = &g_array_index (self->entries, MonitorEntry, i);
      const PqRow *row = find_row (self, entry->row, column);

      if (row == NULL)
        entry->number = NAN;
      else if (column & MONITOR_COLUMNS_CHANGE)
        entry->number = rank_change (self, row, &field);
      else
        entry->number = (double) pq_row_get (row, &field, self->aggregate, self->use_self).number;
    }
  g_array_sort_with_data (self->entries, compare_entries, &self->order);
}

/* Returns how many of those that it took have no row in @others (nullable). */
static guint
add_rows (MonitorRanking *self,
          const PqStatistics *sums,
          const PqStatistics *others,
          const PqRow *app,
          GStrv words)
{
  guint n_alone = 0;

  for (guint i = 0; i < sums->rows->len; i++)
    {
      const MonitorEntry entry = { sums->rows->pdata[i] };
      const char *fields[] = { entry.row->name, entry.row->app };
      gboolean is_alone = others != NULL && !g_hash_table_contains (others->index, entry.row);

      if (!monitor_row_is_of (entry.row, app))
        continue;
      self->first_app = self->first_app ?: entry.row->app;
      self->has_several_apps |= !g_str_equal (self->first_app, entry.row->app);
      monitor_columns_add_row (self->columns, entry.row);
      if ((sums == self->sums->statistics || is_alone) &&
          monitor_search_matches (words, fields, G_N_ELEMENTS (fields)))
        {
          g_array_append_val (self->entries, entry);
          n_alone += is_alone;
        }
    }
  return n_alone;
}

void
monitor_ranking_fill (MonitorRanking *self, MonitorSums *sums, const PqRow *app, const char *search)
{
  g_auto (GStrv) words = monitor_search_parse (search);
  const PqStatistics *earlier = sums->before != NULL ? sums->before->sums : NULL;
  GHashTable *ranks = sums == self->sums && self->ranked_column == self->order.column
                          ? g_steal_pointer (&self->ranks)
                          : g_hash_table_new_full (NULL, NULL, NULL, g_free);

  monitor_sums_ref (sums);
  monitor_ranking_clear (self);
  self->ranks = ranks;
  self->ranked_column = self->order.column;
  self->sums = sums;
  self->entries = g_array_new (FALSE, FALSE, sizeof (MonitorEntry));
  self->columns = monitor_columns_new (self->metrics);
  self->first_app = NULL;
  self->has_several_apps = FALSE;

  self->n_new = add_rows (self, sums->statistics, earlier, app, words);
  self->n_gone = earlier != NULL ? add_rows (self, earlier, sums->statistics, app, words) : 0;
  monitor_columns_settle (self->columns);
  sort_entries (self);
}
