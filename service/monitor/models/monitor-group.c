/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-group.h"

G_DEFINE_FINAL_TYPE (MonitorGroup, monitor_group, G_TYPE_OBJECT)

static void
monitor_group_finalize (GObject *object)
{
  MonitorGroup *self = MONITOR_GROUP (object);

  for (guint i = 0; i < self->series->len; i++)
    g_clear_pointer (&self->series->pdata[i], monitor_series_free);
  g_ptr_array_unref (self->series);
  g_free ((char *) self->key.app);
  g_free ((char *) self->key.name);
  G_OBJECT_CLASS (monitor_group_parent_class)->finalize (object);
}

static void
monitor_group_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  MonitorGroup *self = MONITOR_GROUP (object);

  g_value_take_string (value, g_strconcat (self->key.name, *self->key.app != '\0' ? " · " : NULL,
                                           self->key.app, NULL));
}

static void
monitor_group_class_init (MonitorGroupClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->finalize = monitor_group_finalize;
  object_class->get_property = monitor_group_get_property;
  g_object_class_install_property (
      object_class, 1, g_param_spec_string ("title", NULL, NULL, NULL, G_PARAM_READABLE));
}

static void
monitor_group_init (MonitorGroup *self)
{
  self->series = g_ptr_array_new ();
}

MonitorGroup *
monitor_group_new (const char *app, const char *name)
{
  MonitorGroup *self = g_object_new (MONITOR_TYPE_GROUP, NULL);

  self->key = (PqRow){ g_strdup (app), g_strdup (name) };
  return self;
}

const MonitorSeries *
monitor_group_get_series (const MonitorGroup *self, const MonitorMetric *metric)
{
  return metric->index < self->series->len ? self->series->pdata[metric->index] : NULL;
}

guint
monitor_group_count_new_series (const MonitorGroup *self, const MonitorSchema *schema)
{
  guint count = 0;

  for (guint i = 0; i < schema->n_slots; i++)
    count += monitor_group_get_series (self, schema->slots[i].metric) == NULL;
  return count;
}

void
monitor_group_add (MonitorGroup *self, const MonitorRecord *record, guint32 now)
{
  self->count++;
  for (guint i = 0; i < record->schema->n_slots; i++)
    {
      const MonitorMetric *metric = record->schema->slots[i].metric;
      PqValue total = monitor_record_get (record, &record->result->total, metric);
      double own = NAN;

      if (metric->index >= self->series->len)
        g_ptr_array_set_size (self->series, (int) metric->index + 1);
      if (self->series->pdata[metric->index] == NULL)
        self->series->pdata[metric->index] = monitor_series_new (record->schema->slots[i].step);
      if (metric->kind == PQ_FIELD_EVENT)
        own = (double) monitor_record_get (record, &record->result->self, metric).number;

      monitor_series_add (self->series->pdata[metric->index], &total, own, now);
    }
}
