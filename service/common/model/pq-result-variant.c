/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-columns.h"
#include "pq-metric.h"

static void
add_unless_empty (GVariantBuilder *details, const char *key, GVariantBuilder *items)
{
  g_autoptr (GVariant) value = g_variant_ref_sink (g_variant_builder_end (items));

  if (g_variant_n_children (value) > 0)
    pq_dict_add (details, key, value);
}

static GVariant *
describe_values (const PqSchema *schema, const PqValues *values)
{
  g_auto (GVariantBuilder) numbers = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{st}"));

  for (guint i = 0; i < schema->n_events; i++)
    if (pq_values_have (values, i))
      g_variant_builder_add (&numbers, "{st}", schema->events[i].name, values->values[i]);
  return g_variant_builder_end (&numbers);
}

static void
add_marks (GVariantBuilder *details, const PqResult *result)
{
  g_auto (GVariantBuilder) status = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  g_auto (GVariantBuilder) self_status = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  g_auto (GVariantBuilder) coverage = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{sd}"));
  g_auto (GVariantBuilder) flags = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{sas}"));
  const PqValues *total = &result->total;

  for (guint i = 0; i < result->schema->n_events; i++)
    {
      const char *event = result->schema->events[i].name;
      g_auto (GStrv) words = total->flags[i] != 0 ? pq_flags_to_strv (total->flags[i]) : NULL;

      g_variant_builder_add (&status, "{ss}", event,
                             perf_event_status_to_string (total->status[i]));
      if (result->self.status[i] != total->status[i])
        g_variant_builder_add (&self_status, "{ss}", event,
                               perf_event_status_to_string (result->self.status[i]));
      if (pq_values_get_coverage (total, i) < 1)
        g_variant_builder_add (&coverage, "{sd}", event, total->coverage[i]);
      if (words != NULL)
        g_variant_builder_add (&flags, "{s^as}", event, words);
    }

  pq_dict_add (details, "status", g_variant_builder_end (&status));
  add_unless_empty (details, "self-status", &self_status);
  add_unless_empty (details, "coverage", &coverage);
  add_unless_empty (details, "flags", &flags);
}

static void
add_lists (GVariantBuilder *details, const PqResult *result)
{
  g_auto (GVariantBuilder) labels = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  g_auto (GVariantBuilder) metrics = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{sd}"));
  g_auto (GVariantBuilder) threads = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ia{st})"));

  for (guint i = 0; i < result->n_labels; i++)
    g_variant_builder_add (&labels, "{ss}", result->labels[i].key, result->labels[i].value);
  add_unless_empty (details, "labels", &labels);

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      PqValue value = pq_result_get_metric (result, *metric);

      if (pq_status_has_number (value.status))
        g_variant_builder_add (&metrics, "{sd}", *metric, (double) value.number);
    }
  add_unless_empty (details, "metrics", &metrics);

  if (result->n_threads == 1)
    pq_dict_add (details, "thread-id", g_variant_new_int32 (result->threads[0].thread_id));
  else
    for (guint i = 0; i < result->n_threads; i++)
      g_variant_builder_add (&threads, "(i@a{st})", result->threads[i].thread_id,
                             describe_values (result->schema, &result->threads[i].values));
  add_unless_empty (details, "threads", &threads);
}

GVariant *
pq_result_to_variant (const PqResult *self)
{
  g_auto (GVariantBuilder) details = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  pq_dict_add (&details, "id", g_variant_new_uint64 (self->id));
  pq_dict_add (&details, "parent-id", g_variant_new_uint64 (self->parent_id));
  pq_dict_add (&details, "pid", g_variant_new_uint32 (self->pid));
  pq_dict_add (&details, "uid", g_variant_new_uint32 (self->uid));
  pq_dict_add (&details, "start-ns", g_variant_new_uint64 (self->start_ns));
  pq_dict_add (&details, "sample-every", g_variant_new_uint32 (self->sample_every));
  pq_dict_add (&details, "self", describe_values (self->schema, &self->self));
  add_marks (&details, self);
  add_lists (&details, self);

  return g_variant_new ("(sst@a{st}a{sv})", self->app, self->name, self->wall_ns,
                        describe_values (self->schema, &self->total), &details);
}
