/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-metric.h"

#include "pq-text.h"

G_DEFINE_FINAL_TYPE (MonitorMetric, monitor_metric, G_TYPE_OBJECT)

static void
monitor_metric_finalize (GObject *object)
{
  MonitorMetric *self = MONITOR_METRIC (object);

  g_free (self->name);
  g_free (self->unit);
  G_OBJECT_CLASS (monitor_metric_parent_class)->finalize (object);
}

static void
monitor_metric_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_string (value, MONITOR_METRIC (object)->name);
}

static void
monitor_metric_class_init (MonitorMetricClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->finalize = monitor_metric_finalize;
  object_class->get_property = monitor_metric_get_property;
  g_object_class_install_property (
      object_class, 1, g_param_spec_string ("name", NULL, NULL, NULL, G_PARAM_READABLE));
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

MonitorMetric *
monitor_metrics_ensure (GListStore *metrics, PqFieldKind kind, const char *name, const char *unit)
{
  guint n_metrics = g_list_model_get_n_items (G_LIST_MODEL (metrics));
  g_autofree char *plain = pq_text_plain (name);
  g_autoptr (MonitorMetric) added = NULL;

  for (guint i = 0; i < n_metrics; i++)
    {
      MonitorMetric *metric = monitor_metrics_get (metrics, i);

      if (metric->kind == kind && g_str_equal (metric->name, plain))
        return metric;
    }
  if (n_metrics == MONITOR_MAX_METRICS)
    return NULL;

  added = g_object_new (MONITOR_TYPE_METRIC, NULL);
  added->index = n_metrics;
  added->kind = kind;
  added->name = g_steal_pointer (&plain);
  added->unit = pq_text_plain (unit);
  g_list_store_append (metrics, added);
  return added;
}
