/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-record.h"

#include "pq-metric.h"

MonitorRecord *
monitor_record_new (MonitorSchema *schema, const PqResult *result)
{
  MonitorRecord *self = g_rc_box_new0 (MonitorRecord);
  PqResult sharing = *result;

  sharing.schema = schema->events;
  self->result = pq_result_copy (&sharing);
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

PqRow
monitor_result_get_key (const PqResult *result)
{
  return (PqRow){ result->app, result->name, result->uid };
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
  if (metric->field.kind != PQ_FIELD_EVENT)
    return pq_result_get (self->result, &metric->field, FALSE);
  return pq_result_get_event (self->result, values,
                              schema->slots[schema->slot_of[metric->index]].event);
}
