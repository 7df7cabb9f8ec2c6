/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-store.h"

typedef struct
{
  MonitorScope *scope;   /* (owned) */
  MonitorSchema *schema; /* (owned) (nullable) of its latest results */
} Source;

static void
source_free (gpointer data)
{
  Source *source = data;

  monitor_scope_free (source->scope);
  g_clear_pointer (&source->schema, monitor_schema_unref);
  g_free (source);
}

MonitorStore *
monitor_store_new (void)
{
  MonitorStore *self = g_new0 (MonitorStore, 1);

  self->series_budget = MONITOR_MAX_SERIES;
  self->metrics = monitor_metrics_new ();
  self->history = monitor_history_new ();
  self->feed = monitor_feed_new (self->history, self->metrics);
  self->all = monitor_scope_new (&self->series_budget);
  self->sources = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, source_free);
  return self;
}

void
monitor_store_free (MonitorStore *self)
{
  g_hash_table_unref (self->sources);
  monitor_scope_free (self->all);
  monitor_feed_free (self->feed);
  monitor_history_free (self->history);
  g_object_unref (self->metrics);
  g_free (self);
}

void
monitor_store_add_app (MonitorStore *self, const char *app_path)
{
  Source *source = g_new0 (Source, 1);

  source->scope = monitor_scope_new (&self->series_budget);
  g_hash_table_insert (self->sources, g_strdup (app_path), source);
}

void
monitor_store_remove_app (MonitorStore *self, const char *app_path)
{
  g_hash_table_remove (self->sources, app_path);
}

static MonitorSchema *
dup_schema (MonitorStore *self, Source *source, const PqBatch *batch)
{
  if (source == NULL)
    return monitor_schema_new (batch->shared.schema, self->metrics);

  if (source->schema == NULL || !pq_schema_equal (source->schema->events, batch->shared.schema))
    {
      g_clear_pointer (&source->schema, monitor_schema_unref);
      source->schema = monitor_schema_new (batch->shared.schema, self->metrics);
    }
  return monitor_schema_ref (source->schema);
}

void
monitor_store_add_batch (MonitorStore *self, const PqBatch *batch, guint32 now)
{
  Source *source = g_hash_table_lookup (self->sources, batch->shared.app_path);
  g_autoptr (MonitorSchema) schema = NULL;
  g_autoptr (GHashTable) texts = NULL;

  if (self->paused)
    {
      self->n_skipped += batch->n_results;
      return;
    }

  self->latest = now;
  schema = dup_schema (self, source, batch);
  texts = monitor_text_cache_new ();
  for (gsize i = 0; i < batch->n_results; i++)
    {
      g_autoptr (MonitorRecord) record = monitor_record_new (schema, &batch->results[i], texts);

      monitor_history_add (self->history, record);
      monitor_feed_offer (self->feed, record);
      monitor_scope_add (self->all, record, now);
      if (source != NULL)
        monitor_scope_add (source->scope, record, now);
    }
}

void
monitor_store_set_paused (MonitorStore *self, gboolean paused)
{
  self->paused = paused;
  self->n_skipped = 0;
}

void
monitor_store_clear (MonitorStore *self)
{
  GHashTableIter iter;
  Source *source;

  monitor_feed_clear (self->feed);
  monitor_history_clear (self->history);
  monitor_scope_clear (self->all);

  g_hash_table_iter_init (&iter, self->sources);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &source))
    monitor_scope_clear (source->scope);
}

MonitorScope *
monitor_store_get_scope (MonitorStore *self, const char *app_path)
{
  Source *source = app_path != NULL ? g_hash_table_lookup (self->sources, app_path) : NULL;

  return source != NULL ? source->scope : self->all;
}

static void
mark_metrics (gboolean *wanted, const MonitorSchema *schema)
{
  for (guint i = 0; schema != NULL && i < schema->n_slots; i++)
    wanted[schema->slots[i].metric->index] = TRUE;
}

GPtrArray *
monitor_store_list_columns (MonitorStore *self, const char *app_path, GPtrArray *rows)
{
  gboolean wanted[MONITOR_MAX_METRICS] = { TRUE };
  GPtrArray *columns = g_ptr_array_new ();
  GHashTableIter iter;
  const char *path;
  Source *source;

  /* Going by the rows alone, a quiet application's columns would come and go. */
  g_hash_table_iter_init (&iter, self->sources);
  while (g_hash_table_iter_next (&iter, (gpointer *) &path, (gpointer *) &source))
    if (app_path == NULL || g_str_equal (path, app_path))
      mark_metrics (wanted, source->schema);
  for (guint i = 0; i < rows->len; i++)
    mark_metrics (wanted, ((MonitorRecord *) rows->pdata[i])->schema);

  for (PqFieldKind kind = PQ_FIELD_WALL; kind <= PQ_FIELD_METRIC; kind++)
    for (guint i = 0; i < MONITOR_MAX_METRICS; i++)
      if (wanted[i] && monitor_metrics_get (self->metrics, i)->kind == kind)
        g_ptr_array_add (columns, monitor_metrics_get (self->metrics, i));
  return columns;
}
