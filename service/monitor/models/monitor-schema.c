/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-schema.h"

#include "pq-metric.h"

/* Statistics are kept in whole numbers, so a ratio is counted in these. */
#define RATIO_STEP 0x1p-24

static void
add_slot (MonitorSchema *self, MonitorMetric *metric, guint event, double step)
{
  if (metric == NULL || self->slot_of[metric->index] != MONITOR_NO_SLOT)
    return;

  self->slot_of[metric->index] = self->n_slots;
  self->slots = g_renew (MonitorSlot, self->slots, self->n_slots + 1);
  self->slots[self->n_slots++] = (MonitorSlot){ g_object_ref (metric), event, step };
}

MonitorSchema *
monitor_schema_new (PqSchema *events, GListStore *metrics)
{
  MonitorSchema *self = g_rc_box_new0 (MonitorSchema);

  self->events = pq_schema_ref (events);
  memset (self->slot_of, MONITOR_NO_SLOT, sizeof self->slot_of);

  add_slot (self, monitor_metrics_get (metrics, 0), 0, 1);
  for (guint i = 0; i < events->n_events; i++)
    {
      const PqEvent *event = &events->events[i];

      add_slot (self, monitor_metrics_ensure (metrics, PQ_FIELD_EVENT, event->name, event->unit), i,
                event->scale > 0 ? event->scale : 1);
    }

  for (const char *const *name = perfq_list_metrics (); *name != NULL; name++)
    if (pq_schema_allows_metric (events, *name))
      add_slot (
          self,
          monitor_metrics_ensure (metrics, PQ_FIELD_METRIC, *name, perfq_metric_get_unit (*name)),
          0, RATIO_STEP);
  return self;
}

MonitorSchema *
monitor_schema_ref (MonitorSchema *self)
{
  return g_rc_box_acquire (self);
}

static void
schema_clear (gpointer data)
{
  MonitorSchema *self = data;

  for (guint i = 0; i < self->n_slots; i++)
    g_object_unref (self->slots[i].metric);
  g_free (self->slots);
  pq_schema_unref (self->events);
}

void
monitor_schema_unref (MonitorSchema *self)
{
  g_rc_box_release_full (self, schema_clear);
}
