/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A result as QueryFinished has it. What that costs is its number of new GVariants, and most of
 * one result is as in the one before, so those parts are kept and shared. */

#include "pq-columns.h"
#include "pq-metric.h"

/* The keys that details can have. */
#define MAX_DETAILS 15

typedef struct
{
  guint64 number;
  GVariant *entry; /* (owned) (nullable) of a dictionary, with that number */
} KeptNumber;

static struct
{
  GVariant *app, *metric; /* (owned) (nullable) */
  KeptNumber parent_id, pid, uid, sample_every, thread_id;

  /* The rest holds for the schema with this serial. */
  guint64 serial;
  GVariant *names[PQ_MAX_EVENTS]; /* (owned) */
  KeptNumber values[PQ_MAX_EVENTS];

  /* The details that follow from these three. */
  GPtrArray *marks; /* (owned) (nullable) */
  guint8 total_status[PQ_MAX_EVENTS];
  guint8 self_status[PQ_MAX_EVENTS];
  guint8 flags[PQ_MAX_EVENTS];
} kept;

typedef struct
{
  GVariant *entries[MAX_DETAILS];
  gsize n;
} Details;

static void
add_detail (Details *details, GVariant *entry)
{
  g_assert (details->n < MAX_DETAILS);
  details->entries[details->n++] = entry;
}

static void
keep_schema (const PqSchema *schema)
{
  if (kept.serial == schema->serial)
    return;

  kept.serial = schema->serial;
  for (guint i = 0; i < PQ_MAX_EVENTS; i++)
    {
      g_clear_pointer (&kept.values[i].entry, g_variant_unref);
      g_clear_pointer (&kept.names[i], g_variant_unref);
      if (i < schema->n_events)
        kept.names[i] = g_variant_ref_sink (g_variant_new_string (schema->events[i].name));
    }
  g_clear_pointer (&kept.marks, g_ptr_array_unref);
}

static GVariant *
keep_string (GVariant **last, const char *text)
{
  if (*last != NULL && g_str_equal (g_variant_get_string (*last, NULL), text))
    return *last;

  g_clear_pointer (last, g_variant_unref);
  return *last = g_variant_ref_sink (g_variant_new_string (text));
}

/* Whether @self has the entry for @number. If not, the caller makes it. */
static gboolean
holds_number (KeptNumber *self, guint64 number)
{
  if (self->number != number)
    g_clear_pointer (&self->entry, g_variant_unref);
  self->number = number;
  return self->entry != NULL;
}

/* @format is "t", "u" or "i". */
static void
add_number (Details *details, KeptNumber *last, const char *key, const char *format, guint64 number)
{
  if (!holds_number (last, number))
    last->entry = g_variant_ref_sink (
        pq_dict_entry_new (key, *format == 't' ? g_variant_new_uint64 (number)
                                               : g_variant_new (format, (guint32) number)));
  add_detail (details, last->entry);
}

static GVariant *
describe_values (const PqSchema *schema, const PqValues *values)
{
  GVariant *entries[PQ_MAX_EVENTS];
  gsize n = 0;

  for (guint i = 0; i < schema->n_events; i++)
    {
      if (!pq_values_have (values, i))
        continue;
      if (!holds_number (&kept.values[i], values->values[i]))
        kept.values[i].entry = g_variant_ref_sink (
            g_variant_new_dict_entry (kept.names[i], g_variant_new_uint64 (values->values[i])));
      entries[n++] = kept.values[i].entry;
    }
  return g_variant_new_array (G_VARIANT_TYPE ("{st}"), entries, n);
}

static void
keep_mark (const char *key, GVariantBuilder *items, gboolean even_if_empty)
{
  g_autoptr (GVariant) value = g_variant_ref_sink (g_variant_builder_end (items));

  if (even_if_empty || g_variant_n_children (value) > 0)
    g_ptr_array_add (kept.marks, g_variant_ref_sink (pq_dict_entry_new (key, value)));
}

static void
keep_marks (const PqResult *result)
{
  g_auto (GVariantBuilder) status = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  g_auto (GVariantBuilder) self_status = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  g_auto (GVariantBuilder) flags = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{sas}"));
  const PqValues *total = &result->total;

  for (guint i = 0; i < result->schema->n_events; i++)
    {
      g_auto (GStrv) words = total->flags[i] != 0 ? pq_flags_to_strv (total->flags[i]) : NULL;

      kept.total_status[i] = total->status[i];
      kept.self_status[i] = result->self.status[i];
      kept.flags[i] = total->flags[i];
      g_variant_builder_add (&status, "{@ss}", kept.names[i],
                             perf_event_status_to_string (total->status[i]));
      if (result->self.status[i] != total->status[i])
        g_variant_builder_add (&self_status, "{@ss}", kept.names[i],
                               perf_event_status_to_string (result->self.status[i]));
      if (words != NULL)
        g_variant_builder_add (&flags, "{@s^as}", kept.names[i], words);
    }

  g_clear_pointer (&kept.marks, g_ptr_array_unref);
  kept.marks = g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);
  keep_mark ("status", &status, TRUE);
  keep_mark ("self-status", &self_status, FALSE);
  keep_mark ("flags", &flags, FALSE);
}

static void
add_marks (Details *details, const PqResult *result)
{
  gboolean is_alike = kept.marks != NULL;

  for (guint i = 0; is_alike && i < result->schema->n_events; i++)
    is_alike = kept.total_status[i] == result->total.status[i] &&
               kept.self_status[i] == result->self.status[i] &&
               kept.flags[i] == result->total.flags[i];
  if (!is_alike)
    keep_marks (result);
  for (guint i = 0; i < kept.marks->len; i++)
    add_detail (details, kept.marks->pdata[i]);
}

static void
add_unless_empty (Details *details, const char *key, GPtrArray *items)
{
  if (items->len > 0)
    add_detail (details,
                pq_dict_entry_new (
                    key, g_variant_new_array (NULL, (GVariant **) items->pdata, items->len)));
  g_ptr_array_set_size (items, 0);
}

static void
add_pair (GPtrArray *items, GVariant *key, GVariant *value)
{
  g_ptr_array_add (items, g_variant_new_dict_entry (key, value));
}

static void
add_lists (Details *details, const PqResult *result)
{
  g_autoptr (GPtrArray) items = g_ptr_array_new ();

  for (guint i = 0; i < result->schema->n_events; i++)
    if (pq_values_get_coverage (&result->total, i) < 1)
      add_pair (items, kept.names[i], g_variant_new_double (result->total.coverage[i]));
  add_unless_empty (details, "coverage", items);

  for (guint i = 0; i < result->n_labels; i++)
    add_pair (items, g_variant_new_string (result->labels[i].key),
              g_variant_new_string (result->labels[i].value));
  add_unless_empty (details, "labels", items);

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      PqValue value = pq_result_get_metric (result, *metric);

      if (pq_status_has_number (value.status))
        add_pair (items, keep_string (&kept.metric, *metric),
                  g_variant_new_double ((double) value.number));
    }
  add_unless_empty (details, "metrics", items);

  if (result->n_threads == 1)
    add_number (details, &kept.thread_id, "thread-id", "i", result->threads[0].thread_id);
  else
    for (guint i = 0; i < result->n_threads; i++)
      g_ptr_array_add (
          items, g_variant_new ("(i@a{st})", result->threads[i].thread_id,
                                describe_values (result->schema, &result->threads[i].values)));
  add_unless_empty (details, "threads", items);
}

static gboolean
is_all_its_own (const PqResult *result)
{
  for (guint i = 0; i < result->schema->n_events; i++)
    if (result->total.status[i] != result->self.status[i] ||
        (pq_values_have (&result->total, i) && result->total.values[i] != result->self.values[i]))
      return FALSE;
  return TRUE;
}

GVariant *
pq_result_to_variant (const PqResult *self)
{
  Details details = { 0 };
  GVariant *arguments[5];
  GVariant *own;

  keep_schema (self->schema);
  add_detail (&details, pq_dict_entry_new ("id", g_variant_new_uint64 (self->id)));
  add_number (&details, &kept.parent_id, "parent-id", "t", self->parent_id);
  add_number (&details, &kept.pid, "pid", "u", self->pid);
  add_number (&details, &kept.uid, "uid", "u", self->uid);
  add_detail (&details, pq_dict_entry_new ("start-ns", g_variant_new_uint64 (self->start_ns)));
  add_number (&details, &kept.sample_every, "sample-every", "u", self->sample_every);
  own = describe_values (self->schema, &self->self);
  add_detail (&details, pq_dict_entry_new ("self", own));
  add_marks (&details, self);
  add_lists (&details, self);

  arguments[0] = keep_string (&kept.app, self->app);
  arguments[1] = g_variant_new_string (self->name);
  arguments[2] = g_variant_new_uint64 (self->wall_ns);
  arguments[3] = is_all_its_own (self) ? own : describe_values (self->schema, &self->total);
  arguments[4] = g_variant_new_array (NULL, details.entries, details.n);
  return g_variant_new_tuple (arguments, G_N_ELEMENTS (arguments));
}
