/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-store.h"

typedef struct
{
  guint64 n_results;
  MonitorSchema *schema;      /* (owned) (nullable) of its latest results */
  guint8 best[PQ_MAX_EVENTS]; /* the best status that each of those events has had */
} Source;

static void
source_free (gpointer data)
{
  Source *source = data;

  g_clear_pointer (&source->schema, monitor_schema_unref);
  g_free (source);
}

MonitorStore *
monitor_store_new (void)
{
  MonitorStore *self = g_new0 (MonitorStore, 1);

  self->metrics = monitor_metrics_new ();
  self->recent = monitor_recent_new ();
  self->feed = monitor_feed_new (self->recent, self->metrics);
  self->sources = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, source_free);
  return self;
}

void
monitor_store_free (MonitorStore *self)
{
  g_hash_table_unref (self->sources);
  g_clear_pointer (&self->dearest, monitor_dearest_free);
  g_clear_pointer (&self->group, monitor_group_free);
  monitor_feed_free (self->feed);
  monitor_recent_free (self->recent);
  g_object_unref (self->metrics);
  g_free (self);
}

void
monitor_store_add_app (MonitorStore *self, const char *app_path)
{
  g_hash_table_insert (self->sources, g_strdup (app_path), g_new0 (Source, 1));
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
      memset (source->best, G_MAXUINT8, sizeof source->best);
    }
  return monitor_schema_ref (source->schema);
}

static void
note_result (Source *source, const PqResult *result)
{
  source->n_results++;
  for (guint i = 0; i < result->schema->n_events; i++)
    source->best[i] = MIN (source->best[i], result->total.status[i]);
}

void
monitor_store_add_batch (MonitorStore *self, const PqBatch *batch, guint32 now)
{
  Source *source = g_hash_table_lookup (self->sources, batch->shared.app_path);
  g_autoptr (MonitorSchema) schema = NULL;

  if (self->paused)
    {
      self->n_skipped += batch->n_results;
      return;
    }

  self->latest = now;
  schema = dup_schema (self, source, batch);
  self->n_results += batch->n_results;
  for (gsize i = 0; i < batch->n_results; i++)
    {
      g_autoptr (MonitorRecord) record = monitor_record_new (schema, &batch->results[i]);

      record->second = now;
      monitor_recent_add (self->recent, record);
      monitor_feed_offer (self->feed, record);
      if (self->group != NULL)
        monitor_group_offer (self->group, record);
      if (self->dearest != NULL)
        monitor_dearest_offer (self->dearest, record);
      if (source != NULL)
        note_result (source, record->result);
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
  monitor_recent_clear (self->recent);
  g_clear_pointer (&self->group, monitor_group_free);
  self->n_results = 0;

  g_hash_table_iter_init (&iter, self->sources);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &source))
    source->n_results = 0;
}

const MonitorGroup *
monitor_store_watch_name (MonitorStore *self, const PqRow *key)
{
  guint length = monitor_recent_get_length (self->recent);

  if (self->group != NULL && pq_row_equal (&self->group->key, key))
    return self->group;

  g_clear_pointer (&self->group, monitor_group_free);
  self->group = monitor_group_new (key);

  /* The oldest second has lost some of its records, and would be charted too low. */
  if (length > 0 && length < self->n_results)
    self->group->first_second = monitor_recent_get (self->recent, 0)->second + 1;
  for (guint i = 0; i < length; i++)
    monitor_group_offer (self->group, monitor_recent_get (self->recent, i));
  return self->group;
}

void
monitor_store_watch_dearest (MonitorStore *self, MonitorDearest *dearest)
{
  g_clear_pointer (&self->dearest, monitor_dearest_free);
  self->dearest = dearest;
  for (guint i = 0; i < monitor_recent_get_length (self->recent); i++)
    monitor_dearest_offer (dearest, monitor_recent_get (self->recent, i));
}

MonitorRecord *
monitor_store_make_record (MonitorStore *self, const PqResult *result)
{
  g_autoptr (MonitorSchema) schema = monitor_schema_new (result->schema, self->metrics);

  return monitor_record_new (schema, result);
}

guint64
monitor_store_count_results (MonitorStore *self, const char *app_path)
{
  Source *source = app_path != NULL ? g_hash_table_lookup (self->sources, app_path) : NULL;

  return source != NULL ? source->n_results : self->n_results;
}

MonitorColumns *
monitor_store_choose_columns (MonitorStore *self, const char *app_path, GPtrArray *rows)
{
  MonitorColumns *columns = monitor_columns_new (self->metrics);
  GHashTableIter iter;
  const char *path;
  Source *source;

  /* Going by the rows alone, a quiet application's columns would come and go. */
  g_hash_table_iter_init (&iter, self->sources);
  while (g_hash_table_iter_next (&iter, (gpointer *) &path, (gpointer *) &source))
    if (source->schema != NULL && (app_path == NULL || g_str_equal (path, app_path)))
      monitor_columns_add_statuses (columns, source->schema, source->best);
  for (guint i = 0; i < rows->len; i++)
    monitor_columns_add_record (columns, rows->pdata[i]);

  monitor_columns_settle (columns);
  return columns;
}
