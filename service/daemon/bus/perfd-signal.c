/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-signal.h"

#include "perfd-dict.h"
#include "perfd-schema.h"

static void
add_unless_empty (GVariantBuilder *details, const char *key, GVariantBuilder *items)
{
  g_autoptr (GVariant) value = g_variant_ref_sink (g_variant_builder_end (items));

  if (g_variant_n_children (value) > 0)
    perfd_dict_add (details, key, value);
}

static GVariant *
describe_values (const PerfdSchema *schema, const PerfdValues *values)
{
  g_auto (GVariantBuilder) numbers = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{st}"));

  for (guint i = 0; i < schema->n_events; i++)
    if (perfd_values_have (values, i))
      g_variant_builder_add (&numbers, "{st}", schema->events[i].name, values->values[i]);
  return g_variant_builder_end (&numbers);
}

static GVariant *
describe_flags (PerfEventFlags flags)
{
  g_autoptr (GFlagsClass) names = g_type_class_ref (PERF_TYPE_EVENT_FLAGS);
  g_auto (GVariantBuilder) words = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_STRING_ARRAY);

  for (guint i = 0; i < names->n_values; i++)
    if (flags & names->values[i].value)
      g_variant_builder_add (&words, "s", names->values[i].value_nick);
  return g_variant_builder_end (&words);
}

static void
add_marks (GVariantBuilder *details, const PerfdResult *result)
{
  g_auto (GVariantBuilder) status = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  g_auto (GVariantBuilder) self_status = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  g_auto (GVariantBuilder) coverage = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{sd}"));
  g_auto (GVariantBuilder) flags = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{sas}"));
  const PerfdValues *total = &result->total;

  for (guint i = 0; i < result->schema->n_events; i++)
    {
      const char *event = result->schema->events[i].name;

      g_variant_builder_add (&status, "{ss}", event,
                             perf_event_status_to_string (total->status[i]));
      if (result->self.status[i] != total->status[i])
        g_variant_builder_add (&self_status, "{ss}", event,
                               perf_event_status_to_string (result->self.status[i]));
      if (total->coverage != NULL && total->coverage[i] < 1 && perfd_values_have (total, i))
        g_variant_builder_add (&coverage, "{sd}", event, total->coverage[i]);
      if (total->flags[i] != 0)
        g_variant_builder_add (&flags, "{s@as}", event, describe_flags (total->flags[i]));
    }

  perfd_dict_add (details, "status", g_variant_builder_end (&status));
  add_unless_empty (details, "self-status", &self_status);
  add_unless_empty (details, "coverage", &coverage);
  add_unless_empty (details, "flags", &flags);
}

static gboolean
get_total (const char *event, guint64 *value, gpointer user_data)
{
  const PerfdResult *result = user_data;
  int index = perfd_schema_find (result->schema, event);

  if (index < 0 || !perfd_values_have (&result->total, index))
    return FALSE;
  *value = result->total.values[index];
  return TRUE;
}

static void
add_lists (GVariantBuilder *details, const PerfdResult *result)
{
  g_auto (GVariantBuilder) labels = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  g_auto (GVariantBuilder) metrics = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{sd}"));
  g_auto (GVariantBuilder) threads = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ia{st})"));
  double value;

  for (guint i = 0; i < result->n_labels; i++)
    g_variant_builder_add (&labels, "{ss}", result->labels[i].key, result->labels[i].value);
  add_unless_empty (details, "labels", &labels);

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    if (perfq_metric_compute (*metric, result->wall_ns, get_total, (gpointer) result, &value))
      g_variant_builder_add (&metrics, "{sd}", *metric, value);
  add_unless_empty (details, "metrics", &metrics);

  if (result->n_threads == 1)
    perfd_dict_add (details, "thread-id", g_variant_new_int32 (result->threads[0].thread_id));
  else
    for (guint i = 0; i < result->n_threads; i++)
      g_variant_builder_add (&threads, "(i@a{st})", result->threads[i].thread_id,
                             describe_values (result->schema, &result->threads[i].values));
  add_unless_empty (details, "threads", &threads);
}

GVariant *
perfd_signal_describe (const PerfdResult *result)
{
  g_auto (GVariantBuilder) details = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  perfd_dict_add (&details, "id", g_variant_new_uint64 (result->id));
  perfd_dict_add (&details, "parent-id", g_variant_new_uint64 (result->parent_id));
  perfd_dict_add (&details, "pid", g_variant_new_uint32 (result->origin->pid));
  perfd_dict_add (&details, "uid", g_variant_new_uint32 (result->origin->uid));
  perfd_dict_add (&details, "start-ns", g_variant_new_uint64 (result->start_ns));
  perfd_dict_add (&details, "sample-every", g_variant_new_uint32 (result->sample_every));
  perfd_dict_add (&details, "self", describe_values (result->schema, &result->self));
  add_marks (&details, result);
  add_lists (&details, result);

  return g_variant_new ("(sst@a{st}a{sv})", result->origin->app, result->name, result->wall_ns,
                        describe_values (result->schema, &result->total), &details);
}
