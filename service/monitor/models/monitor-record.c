/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-record.h"

#include "pq-format.h"
#include "pq-text.h"

#include <math.h>

enum
{
  ROW_TOTAL,
  ROW_SELF,
  ROW_THREADS,
};

GHashTable *
monitor_text_cache_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ref_string_release);
}

static char *
acquire_text (MonitorRecord *self, GHashTable *texts, const char *raw)
{
  char *text = g_hash_table_lookup (texts, raw);

  if (text == NULL)
    {
      g_autofree char *plain = pq_text_plain (raw);

      text = g_ref_string_new_intern (plain);
      g_hash_table_insert (texts, (gpointer) raw, text);
    }
  self->size += g_ref_string_length (text);
  return g_ref_string_acquire (text);
}

static MonitorValue
scale_value (PqValue value, double scale)
{
  return (MonitorValue){
    .number = pq_status_has_number (value.status) ? (double) value.count * scale : NAN,
    .coverage = (float) value.coverage,
    .status = value.status,
    .flags = value.flags,
  };
}

static void
copy_slot (MonitorRecord *self, const PqResult *result, guint index)
{
  const MonitorSlot *slot = &self->schema->slots[index];
  gsize stride = self->schema->n_slots;
  MonitorValue *column = &self->values[index];
  double scale;

  if (slot->metric->kind == MONITOR_METRIC_WALL)
    {
      *column = (MonitorValue){ .number = (double) result->wall_ns, .coverage = 1 };
      return;
    }
  if (slot->metric->kind == MONITOR_METRIC_DERIVED)
    {
      column->status = pq_result_get_metric (result, slot->metric->name, &column->number);
      if (!pq_status_has_number (column->status))
        column->number = NAN;
      return;
    }

  scale = result->batch->scales[slot->event];
  column[ROW_TOTAL * stride] = scale_value (pq_result_get_total (result, slot->event), scale);
  column[ROW_SELF * stride] = scale_value (pq_result_get_self (result, slot->event), scale);
  for (guint i = 0; self->n_threads > 1 && i < self->n_threads; i++)
    column[(ROW_THREADS + i) * stride] =
        scale_value (pq_result_get_thread_value (result, i, slot->event), scale);
}

MonitorRecord *
monitor_record_new (MonitorSchema *schema, const PqResult *result, GHashTable *texts)
{
  /* A lone thread's part is the self value. */
  gsize n_rows = ROW_THREADS + (result->n_threads > 1 ? result->n_threads : 0);
  gsize size = sizeof (MonitorRecord) + n_rows * schema->n_slots * sizeof (MonitorValue);
  MonitorRecord *self = g_rc_box_alloc0 (size);

  self->size = size;
  self->schema = monitor_schema_ref (schema);
  self->name = acquire_text (self, texts, result->name);
  self->key = (MonitorKey){ result->id, schema->pid };
  self->parent_id = result->parent_id;
  self->start_ns = result->start_ns;
  self->sample_every = result->sample_every;
  self->n_threads = result->n_threads;
  self->thread_ids = g_memdup2 (result->thread_ids, result->n_threads * sizeof (gint32));

  self->n_labels = result->n_labels;
  self->labels = g_new (char *, (gsize) result->n_labels * 2);
  for (gsize i = 0; i < result->n_labels; i++)
    {
      const char *key;
      const char *value;

      pq_result_get_label (result, i, &key, &value);
      self->labels[i * 2] = acquire_text (self, texts, key);
      self->labels[i * 2 + 1] = acquire_text (self, texts, value);
    }

  for (guint i = 0; i < schema->n_slots; i++)
    copy_slot (self, result, i);
  return self;
}

MonitorRecord *
monitor_record_ref (MonitorRecord *self)
{
  return g_rc_box_acquire (self);
}

static void
record_clear (gpointer data)
{
  MonitorRecord *self = data;

  for (guint i = 0; self->children != NULL && i < self->children->len; i++)
    ((MonitorRecord *) self->children->pdata[i])->parent = NULL;
  g_clear_pointer (&self->children, g_ptr_array_unref);

  for (guint i = 0; i < self->n_labels * 2; i++)
    g_ref_string_release (self->labels[i]);
  g_free (self->labels);
  g_free (self->thread_ids);
  g_ref_string_release (self->name);
  monitor_schema_unref (self->schema);
}

void
monitor_record_unref (MonitorRecord *self)
{
  g_rc_box_release_full (self, record_clear);
}

static const MonitorValue *
get_value (const MonitorRecord *self, gsize row, const MonitorMetric *metric)
{
  guint slot = self->schema->slot_of[metric->index];

  if (slot == MONITOR_NO_SLOT || (row != ROW_TOTAL && metric->kind != MONITOR_METRIC_EVENT))
    return NULL;
  return &self->values[row * self->schema->n_slots + slot];
}

const MonitorValue *
monitor_record_get_total (const MonitorRecord *self, const MonitorMetric *metric)
{
  return get_value (self, ROW_TOTAL, metric);
}

const MonitorValue *
monitor_record_get_self (const MonitorRecord *self, const MonitorMetric *metric)
{
  return get_value (self, ROW_SELF, metric);
}

const MonitorValue *
monitor_record_get_thread_value (const MonitorRecord *self,
                                 guint thread,
                                 const MonitorMetric *metric)
{
  return get_value (self, self->n_threads > 1 ? ROW_THREADS + thread : ROW_SELF, metric);
}
