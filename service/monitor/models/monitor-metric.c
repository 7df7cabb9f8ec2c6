/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-metric.h"

#include "pq-text.h"

G_DEFINE_FINAL_TYPE (MonitorMetric, monitor_metric, G_TYPE_OBJECT)

static void
monitor_metric_finalize (GObject *object)
{
  MonitorMetric *self = MONITOR_METRIC (object);

  g_ref_string_release ((char *) self->field.name);
  g_ref_string_release ((char *) self->field.unit);
  g_free (self->name);
  g_free (self->unit);
  G_OBJECT_CLASS (monitor_metric_parent_class)->finalize (object);
}

static void
monitor_metric_class_init (MonitorMetricClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = monitor_metric_finalize;
}

static void
monitor_metric_init (MonitorMetric *self)
{
}

GListStore *
monitor_metrics_new (void)
{
  GListStore *metrics = g_list_store_new (MONITOR_TYPE_METRIC);

  monitor_metrics_ensure (metrics, PQ_FIELD_WALL, "Wall Time", "ns");
  return metrics;
}

MonitorMetric *
monitor_metrics_get (GListStore *metrics, guint index)
{
  g_autoptr (MonitorMetric) metric = g_list_model_get_item (G_LIST_MODEL (metrics), index);

  return metric;
}

static void
set_unit (MonitorMetric *self, const char *unit)
{
  if (self->field.unit != NULL)
    g_ref_string_release ((char *) self->field.unit);
  g_free (self->unit);
  self->field.unit = g_ref_string_new_intern (unit);
  self->unit = pq_text_plain (unit);
}

MonitorMetric *
monitor_metrics_ensure (GListStore *metrics, PqFieldKind kind, const char *name, const char *unit)
{
  guint n_metrics = g_list_model_get_n_items (G_LIST_MODEL (metrics));
  g_autoptr (MonitorMetric) added = NULL;

  for (guint i = 0; i < n_metrics; i++)
    {
      MonitorMetric *metric = monitor_metrics_get (metrics, i);

      if (metric->field.kind != kind || !g_str_equal (metric->field.name, name))
        continue;

      /* An event has no unit for as long as it has had no number. */
      if (*metric->unit == '\0' && *unit != '\0')
        set_unit (metric, unit);
      return metric;
    }
  if (n_metrics == MONITOR_MAX_METRICS)
    return NULL;

  added = g_object_new (MONITOR_TYPE_METRIC, NULL);
  added->index = n_metrics;
  added->field = (PqField){ kind, g_ref_string_new_intern (name), .scale = 1 };
  added->name = pq_text_plain (name);
  set_unit (added, unit);
  g_list_store_append (metrics, added);
  return added;
}
