/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-ranking.h"

#include "monitor-search.h"

void
monitor_ranking_clear (MonitorRanking *self)
{
  g_clear_pointer (&self->entries, g_array_unref);
  g_clear_pointer (&self->columns, monitor_columns_free);
  g_clear_pointer (&self->sums, monitor_sums_unref);
}

gboolean
monitor_row_is_of (const PqRow *row, const PqRow *app)
{
  return row->count > 0 &&
         (app == NULL || (row->uid == app->uid && g_str_equal (row->app, app->app)));
}

PqField
monitor_ranking_get_field (const MonitorRanking *self, int column)
{
  PqFieldKind kind = column - MONITOR_SUMMARY_COLUMN;

  if (column < MONITOR_SUMMARY_COLUMN)
    return monitor_metrics_get (self->metrics, column)->field;
  return (PqField){ kind, "", kind == PQ_FIELD_COUNT ? "" : "ns", 1 };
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

static void
sort_entries (MonitorRanking *self)
{
  const PqField field = monitor_ranking_get_field (self, MAX (self->order.column, 0));

  for (guint i = 0; i < self->entries->len; i++)
    {
      MonitorEntry *entry = &g_array_index (self->entries, MonitorEntry, i);

      entry->number =
          (double) pq_row_get (entry->row, &field, self->aggregate, self->use_self).number;
    }
  g_array_sort_with_data (self->entries, compare_entries, &self->order);
}

void
monitor_ranking_fill (MonitorRanking *self, MonitorSums *sums, const PqRow *app, const char *search)
{
  g_auto (GStrv) words = monitor_search_parse (search);
  const GPtrArray *rows = monitor_sums_ref (sums)->statistics->rows;
  const PqRow *first = NULL;

  monitor_ranking_clear (self);
  self->sums = sums;
  self->entries = g_array_new (FALSE, FALSE, sizeof (MonitorEntry));
  self->columns = monitor_columns_new (self->metrics);
  self->has_several_apps = FALSE;

  for (guint i = 0; i < rows->len; i++)
    {
      const MonitorEntry entry = { rows->pdata[i] };
      const char *fields[] = { entry.row->name, entry.row->app };

      if (!monitor_row_is_of (entry.row, app))
        continue;
      first = first ?: entry.row;
      self->has_several_apps |= !g_str_equal (first->app, entry.row->app);
      monitor_columns_add_row (self->columns, entry.row);
      if (monitor_search_matches (words, fields, G_N_ELEMENTS (fields)))
        g_array_append_val (self->entries, entry);
    }

  monitor_columns_settle (self->columns);
  sort_entries (self);
}
