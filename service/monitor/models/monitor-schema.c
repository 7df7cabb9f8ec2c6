/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-schema.h"

#include "pq-text.h"

static void
add_slot (MonitorSchema *self, MonitorMetric *metric, guint event)
{
  if (metric == NULL || self->slot_of[metric->index] != MONITOR_NO_SLOT)
    return;

  self->slot_of[metric->index] = self->n_slots;
  self->slots = g_renew (MonitorSlot, self->slots, self->n_slots + 1);
  self->slots[self->n_slots++] = (MonitorSlot){ g_object_ref (metric), event };
}

/* Pretends that every listed event has a number, to learn which metrics the list allows. */
static gboolean
is_listed (const char *event, guint64 *value, gpointer events)
{
  *value = 1;
  return g_strv_contains (events, event);
}

MonitorSchema *
monitor_schema_new (const PqBatch *batch, GListStore *metrics)
{
  MonitorSchema *self = g_rc_box_new0 (MonitorSchema);
  g_autofree char *app = pq_text_plain (batch->app);

  self->app = g_ref_string_new_intern (app);
  self->app_path = g_strdup (batch->app_path);
  self->pid = batch->pid;
  self->events = g_strdupv ((char **) batch->events);
  memset (self->slot_of, MONITOR_NO_SLOT, sizeof self->slot_of);

  add_slot (self, monitor_metrics_get (metrics, 0), 0);
  for (guint i = 0; i < batch->n_events; i++)
    {
      add_slot (
          self,
          monitor_metrics_ensure (metrics, MONITOR_METRIC_EVENT, batch->events[i], batch->units[i]),
          i);
    }
  for (const char *const *name = perfq_list_metrics (); *name != NULL; name++)
    {
      const char *unit = perfq_metric_get_unit (*name);
      double value;

      if (perfq_metric_compute (*name, 1, is_listed, self->events, &value))
        add_slot (self, monitor_metrics_ensure (metrics, MONITOR_METRIC_DERIVED, *name, unit), 0);
    }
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
  g_strfreev (self->events);
  g_free (self->app_path);
  g_ref_string_release (self->app);
}

void
monitor_schema_unref (MonitorSchema *self)
{
  g_rc_box_release_full (self, schema_clear);
}

/* Whether a later @batch of the same application still has this event list. */
gboolean
monitor_schema_fits (const MonitorSchema *self, const PqBatch *batch)
{
  return g_strv_equal ((const char *const *) self->events, batch->events);
}
