/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-columns.h"

#define UNSEEN G_MAXUINT8

MonitorColumns *
monitor_columns_new (GListStore *metrics)
{
  MonitorColumns *self = g_new (MonitorColumns, 1);

  *self = (MonitorColumns){ g_ptr_array_new (), g_ptr_array_new (), metrics,
                            g_hash_table_new (NULL, NULL) };
  memset (self->best, UNSEEN, sizeof self->best);
  return self;
}

void
monitor_columns_free (MonitorColumns *self)
{
  g_ptr_array_unref (self->shown);
  g_ptr_array_unref (self->uncounted);
  g_hash_table_unref (self->by_name);
  g_free (self);
}

static void
note_status (MonitorColumns *self, const MonitorMetric *metric, guint8 status)
{
  self->best[metric->index] = MIN (self->best[metric->index], status);
}

void
monitor_columns_add_statuses (MonitorColumns *self,
                              const MonitorSchema *schema,
                              const guint8 *statuses)
{
  for (const MonitorSlot *slot = schema->slots; slot < schema->slots + schema->n_slots; slot++)
    if (slot->metric->field.kind == PQ_FIELD_EVENT)
      note_status (self, slot->metric, statuses[slot->event]);
}

void
monitor_columns_add_record (MonitorColumns *self, const MonitorRecord *record)
{
  monitor_columns_add_statuses (self, record->schema, record->result->total.status);
}

void
monitor_columns_add_row (MonitorColumns *self, const PqRow *row)
{
  for (const PqRowEvent *event = row->events; event < row->events + row->n_events; event++)
    {
      gpointer metric;

      if (event->total.count == 0 && event->missing == 0)
        continue;
      if (!g_hash_table_lookup_extended (self->by_name, event->name, NULL, &metric))
        {
          metric = monitor_metrics_ensure (self->metrics, PQ_FIELD_EVENT, event->name, event->unit);
          g_hash_table_insert (self->by_name, (gpointer) event->name, metric);
        }
      if (metric != NULL)
        note_status (self, metric,
                     event->total.count > 0 ? PERF_EVENT_STATUS_COUNTED : event->missing);
    }
}

static PerfEventStatus
get_column_status (const char *event, gpointer user_data)
{
  const MonitorColumns *self = user_data;

  for (guint i = 0; i < self->shown->len; i++)
    if (g_str_equal (((MonitorMetric *) self->shown->pdata[i])->field.name, event))
      return PERF_EVENT_STATUS_COUNTED;
  return PERF_EVENT_STATUS_NOT_COUNTED;
}

void
monitor_columns_settle (MonitorColumns *self)
{
  g_ptr_array_add (self->shown, monitor_metrics_get (self->metrics, 0));

  /* An event that merely missed its turn on a counter keeps its column. */
  for (guint i = 0; i < MONITOR_MAX_METRICS; i++)
    if (self->best[i] != UNSEEN)
      g_ptr_array_add (self->best[i] <= PERF_EVENT_STATUS_NOT_COUNTED ? self->shown
                                                                      : self->uncounted,
                       monitor_metrics_get (self->metrics, i));

  for (const char *const *name = perfq_list_metrics (); *name != NULL; name++)
    {
      MonitorMetric *metric;

      if (perfq_metric_find_inputs (*name, get_column_status, self, NULL) == NULL)
        continue;
      metric = monitor_metrics_ensure (self->metrics, PQ_FIELD_METRIC, *name,
                                       perfq_metric_get_unit (*name));
      if (metric != NULL)
        g_ptr_array_add (self->shown, metric);
    }
}
