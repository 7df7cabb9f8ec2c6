/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-record.h"

#include "pq-metric.h"
#include "pq-text.h"

GHashTable *
monitor_text_cache_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, g_free);
}

static const char *
make_plain (GHashTable *texts, const char *raw)
{
  char *text = g_hash_table_lookup (texts, raw);

  if (text == NULL)
    {
      text = pq_text_plain (raw);
      g_hash_table_insert (texts, (gpointer) raw, text);
    }
  return text;
}

MonitorRecord *
monitor_record_new (MonitorSchema *schema, const PqResult *result, GHashTable *texts)
{
  MonitorRecord *self = g_rc_box_new0 (MonitorRecord);
  PqLabel labels[PQ_MAX_LABELS];
  PqResult plain = *result;

  plain.app = make_plain (texts, result->app);
  plain.name = make_plain (texts, result->name);
  plain.schema = schema->events;
  plain.labels = labels;
  for (guint i = 0; i < result->n_labels; i++)
    labels[i] = (PqLabel){ make_plain (texts, result->labels[i].key),
                           make_plain (texts, result->labels[i].value) };

  self->result = pq_result_copy (&plain);
  self->schema = monitor_schema_ref (schema);
  self->key = (MonitorKey){ result->id, result->pid };
  self->size = sizeof *self + self->result->size;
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

  pq_result_free (self->result);
  monitor_schema_unref (self->schema);
}

void
monitor_record_unref (MonitorRecord *self)
{
  g_rc_box_release_full (self, record_clear);
}

gboolean
monitor_record_has (const MonitorRecord *self, const MonitorMetric *metric)
{
  return self->schema->slot_of[metric->index] != MONITOR_NO_SLOT;
}

PqValue
monitor_record_get (const MonitorRecord *self, const PqValues *values, const MonitorMetric *metric)
{
  const MonitorSchema *schema = self->schema;

  if (!monitor_record_has (self, metric))
    return PQ_NO_VALUE;
  if (metric->kind != PQ_FIELD_EVENT)
    return pq_result_get (self->result, &(PqField){ metric->kind, metric->name }, FALSE);
  return pq_result_get_event (self->result, values,
                              schema->slots[schema->slot_of[metric->index]].event);
}
