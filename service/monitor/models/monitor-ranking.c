/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-ranking.h"

#include "monitor-search.h"

typedef struct
{
  MonitorGroup *group;
  double number; /* worked out once, since a percentile walks a histogram */
} Entry;

static int
compare_entries (gconstpointer left, gconstpointer right, gpointer user_data)
{
  const MonitorOrder *order = user_data;
  const Entry *a = left;
  const Entry *b = right;

  if (order->column == MONITOR_COLUMN_NAME)
    return monitor_order_apply (*order, strcasecmp (a->group->key.name, b->group->key.name));
  if (order->column == MONITOR_COLUMN_APP)
    return monitor_order_apply (*order, strcasecmp (a->group->key.app, b->group->key.app));
  return monitor_order_numbers (*order, a->number, b->number);
}

GPtrArray *
monitor_rank_groups (const MonitorScope *scope,
                     const MonitorMetric *metric,
                     const char *search,
                     MonitorOrder order)
{
  GListModel *groups = G_LIST_MODEL (scope->groups);
  g_auto (GStrv) words = monitor_search_parse (search);
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  GPtrArray *ranked = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < g_list_model_get_n_items (groups); i++)
    {
      g_autoptr (MonitorGroup) group = g_list_model_get_item (groups, i);
      const char *fields[] = { group->key.name, group->key.app };
      Entry entry = { group, (double) group->count };

      if (group == scope->all || !monitor_search_matches (words, fields, G_N_ELEMENTS (fields)))
        continue;
      if (order.column >= 0)
        entry.number = monitor_series_get (monitor_group_get_series (group, metric), order.column);
      g_array_append_val (entries, entry);
    }

  g_array_sort_with_data (entries, compare_entries, &order);
  for (guint i = 0; i < entries->len; i++)
    g_ptr_array_add (ranked, g_object_ref (g_array_index (entries, Entry, i).group));
  return ranked;
}
