/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-group.h"

MonitorGroup *
monitor_group_new (const PqRow *key)
{
  return pq_row_alloc (key, sizeof (MonitorGroup));
}

void
monitor_group_free (MonitorGroup *self)
{
  for (guint i = 0; i < MONITOR_MAX_METRICS; i++)
    g_clear_pointer (&self->series[i], monitor_series_free);
  pq_row_free (&self->key);
}

void
monitor_group_offer (MonitorGroup *self, const MonitorRecord *record)
{
  const PqRow key = monitor_result_get_key (record->result);
  const MonitorSchema *schema = record->schema;

  if (!pq_row_equal (&key, &self->key) || record->second < self->first_second)
    return;

  for (const MonitorSlot *slot = schema->slots; slot < schema->slots + schema->n_slots; slot++)
    {
      PqValue value = monitor_record_get (record, &record->result->total, slot->metric);
      MonitorSeries **series = &self->series[slot->metric->index];

      if (*series == NULL)
        *series = monitor_series_new (slot->step);
      monitor_series_add (*series, &value, record->second);
    }
}
