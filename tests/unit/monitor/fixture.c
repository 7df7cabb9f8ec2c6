/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"

/* An array of @n elements, the first of which is @first and each of which adds @step. */
static void
add_column (GVariantDict *table,
            const char *key,
            const char *type,
            gsize n,
            guint64 first,
            guint64 step)
{
  GVariantBuilder column;

  g_variant_builder_init (&column, G_VARIANT_TYPE (type));
  for (gsize i = 0; i < n; i++)
    if (type[1] == 't')
      g_variant_builder_add (&column, "t", first + i * step);
    else
      g_variant_builder_add (&column, type + 1, (guint) (first + i * step));
  g_variant_dict_insert_value (table, key, g_variant_builder_end (&column));
}

void
add_query (MonitorStore *store, Query query, guint n_times)
{
  static guint64 serial = 1000000;
  g_autofree char *path = g_strdup_printf ("/app%u", MAX (query.pid, 1));
  gsize n_threads = MAX (query.n_threads, 1);
  gsize n_parts = n_threads > 1 ? n_threads * n_times : 0;
  g_autoptr (GVariant) header = g_variant_ref_sink (g_variant_new_parsed (
      "{'app': <%s>, 'app-path': <%o>, 'pid': <%u>, 'uid': <uint32 0>, 'events': <[%s]>,"
      " 'units': <['']>, 'scales': <[1.0]>, 'strings': <['user', %s, %s]>}",
      path + 1, path, MAX (query.pid, 1), query.event ?: "page-faults", query.label ?: "",
      query.name ?: "q"));
  g_auto (GVariantDict) table = G_VARIANT_DICT_INIT (header);
  g_autoptr (GError) error = NULL;
  g_autoptr (PqBatch) batch = NULL;

  g_assert_true (query.label == NULL || n_times == 1);
  add_column (&table, "name", "au", n_times, 2, 0);
  add_column (&table, "id", "at", n_times, query.id ?: serial, 1);
  add_column (&table, "parent-id", "at", n_times, query.parent_id, 0);
  add_column (&table, "start-ns", "at", n_times, serial * NOW, NOW);
  add_column (&table, "wall-ns", "at", n_times, query.wall_ns, 0);
  add_column (&table, "sample-every", "au", n_times, 1, 0);
  add_column (&table, "n-labels", "au", n_times, query.label != NULL, 0);
  add_column (&table, "labels", "au", query.label != NULL ? 2 : 0, 0, 1);
  add_column (&table, "total", "at", n_times, query.total, 0);
  add_column (&table, "self", "at", n_times, query.total - query.in_children, 0);
  add_column (&table, "total-status", "ay", n_times, query.status, 0);
  add_column (&table, "self-status", "ay", n_times, query.status, 0);
  add_column (&table, "flags", "ay", n_times, query.flags, 0);
  add_column (&table, "n-threads", "au", n_times, n_threads, 0);
  add_column (&table, "thread-id", "ai", n_threads * n_times, 1, 1);
  add_column (&table, "thread-values", "at", n_parts, 1, 1);
  add_column (&table, "thread-status", "ay", n_parts, 0, 0);
  serial += n_times;

  batch = pq_batch_new (g_variant_dict_end (&table), &error);
  g_assert_no_error (error);
  monitor_store_add_batch (store, batch, NOW + query.second);
}

MonitorMetric *
get_event (MonitorStore *store, const char *name)
{
  return monitor_metrics_ensure (store->metrics, PQ_FIELD_EVENT, name, "");
}

MonitorRecord *
get_latest (MonitorStore *store)
{
  return monitor_recent_get (store->recent, monitor_recent_get_length (store->recent) - 1);
}

const MonitorSeries *
get_series (MonitorStore *store, const MonitorMetric *metric)
{
  return monitor_store_watch_name (store, &(PqRow){ "app1", "q" })->series[metric->index];
}

MonitorSums *
sum_records (MonitorStore *store)
{
  g_autoptr (GHashTable) texts = g_hash_table_new (NULL, NULL);
  PqRowBudget budget = { 0, G_MAXSIZE, texts };
  PqStatistics *statistics = pq_statistics_new ();

  for (guint i = 0; i < monitor_recent_get_length (store->recent); i++)
    {
      const PqResult *result = monitor_recent_get (store->recent, i)->result;
      const PqRow key = monitor_result_get_key (result);

      if (!g_hash_table_contains (statistics->index, &key))
        pq_statistics_add (statistics, pq_row_new (&key));
      pq_row_add_result (g_hash_table_lookup (statistics->index, &key), result, &budget);
    }
  return monitor_sums_new (statistics);
}
