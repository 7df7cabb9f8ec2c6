/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A row as GetStatistics has it. */

#include "pq-columns.h"
#include "pq-metric.h"
#include "pq-row-members.h"

static double
get_mean (const PqSums *sums)
{
  return sums->count > 0 ? (double) sums->sum / (double) sums->count : NAN;
}

static void
write_events (GVariantBuilder *dict, const PqRow *self)
{
  g_auto (GVariantBuilder) missing = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  const PqRowEvent *counted[PQ_ROW_MAX_EVENTS];
  const char *names[PQ_ROW_MAX_EVENTS];
  const char *units[PQ_ROW_MAX_EVENTS];
  double total_means[PQ_ROW_MAX_EVENTS];
  double self_means[PQ_ROW_MAX_EVENTS];
  guint n = 0;

  for (guint i = 0; i < self->n_events; i++)
    {
      const PqRowEvent *event = &self->events[i];

      if (event->total.count == 0)
        {
          g_variant_builder_add (&missing, "{ss}", event->name,
                                 perf_event_status_to_string (event->missing));
          continue;
        }
      names[n] = event->name;
      units[n] = event->unit;
      total_means[n] = get_mean (&event->total);
      self_means[n] = get_mean (&event->self);
      counted[n++] = event;
    }

  pq_dict_add (dict, "events", g_variant_new_strv (names, n));
  pq_dict_add (dict, "units", g_variant_new_strv (units, n));
  FOR_EACH_MEMBER (member, event_members)
  {
    guint8 items[PQ_ROW_MAX_EVENTS * sizeof (guint64)];

    for (guint i = 0; i < n; i++)
      memcpy (items + i * member->size, (const char *) counted[i] + member->offset, member->size);
    pq_dict_add_array (dict, member->key, member->type, items, n, member->size);
  }
  pq_dict_add_array (dict, "total-mean", "ad", total_means, n, sizeof (double));
  pq_dict_add_array (dict, "self-mean", "ad", self_means, n, sizeof (double));
  pq_dict_add (dict, "missing", g_variant_builder_end (&missing));
}

GVariant *
pq_row_to_variant (const PqRow *self)
{
  g_auto (GVariantBuilder) dict = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  g_auto (GVariantBuilder) metrics = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{sd}"));
  guint64 buckets[PQ_N_BOUNDS];
  guint64 n_faster = 0;
  PqRow row = *self;

  pq_row_find_percentiles (&row);
  for (guint i = 0; i < PQ_N_BOUNDS; i++)
    buckets[i] = n_faster += self->buckets[i];
  for (guint i = 0; i < self->n_metrics; i++)
    {
      PqValue value = pq_row_get_metric (self, self->metrics[i].name);

      if (pq_status_has_number (value.status))
        g_variant_builder_add (&metrics, "{sd}", self->metrics[i].name, (double) value.number);
    }

  pq_dict_add (&dict, "app", g_variant_new_string (self->app));
  pq_dict_add (&dict, "name", g_variant_new_string (self->name));
  pq_dict_add (&dict, "overflow", g_variant_new_boolean (self->overflow));
  FOR_EACH_MEMBER (member, row_members)
  {
    gconstpointer number = G_STRUCT_MEMBER_P (&row, member->offset);

    pq_dict_add (&dict, member->key,
                 member->type[1] == 't' ? g_variant_new_uint64 (*(const guint64 *) number)
                                        : g_variant_new_uint32 (*(const guint32 *) number));
  }
  pq_dict_add_array (&dict, "wall-buckets", "at", buckets, PQ_N_BOUNDS, sizeof (guint64));
  write_events (&dict, self);
  pq_dict_add (&dict, "metrics", g_variant_builder_end (&metrics));
  return g_variant_builder_end (&dict);
}

static void
read_events (PqRow *self, PqColumns *columns)
{
  gsize n = pq_columns_get_length (columns, "events");
  g_autofree const char **names = pq_columns_get_strings (columns, "events", n);
  g_autofree const char **units = pq_columns_get_strings (columns, "units", n);
  g_autofree PqRowEvent *events = g_new0 (PqRowEvent, n);

  FOR_EACH_MEMBER (member, event_members)
  {
    const char *items = pq_columns_get_array (columns, member->key, member->type, n);

    for (gsize i = 0; i < n && items != NULL; i++)
      memcpy ((char *) &events[i] + member->offset, items + i * member->size, member->size);
  }
  for (gsize i = 0; i < n && columns->bad_key == NULL; i++)
    {
      events[i].name = names[i];
      events[i].unit = units[i];
      pq_row_add_event (self, &events[i]);
    }
}

PqRow *
pq_row_new_from_variant (GVariant *variant, gsize n_buckets, GError **error)
{
  g_autoptr (PqRow) self = g_new0 (PqRow, 1);
  g_autoptr (GVariant) metrics = NULL;
  g_autoptr (GVariantIter) missing = NULL;
  const guint64 *buckets;
  const char *name;
  const char *status;
  PqColumns columns;
  double value;

  pq_columns_init (&columns, variant);
  pq_columns_get (&columns, "app", "s", (char **) &self->app);
  pq_columns_get (&columns, "name", "s", (char **) &self->name);
  pq_columns_get (&columns, "overflow", "b", &self->overflow);
  FOR_EACH_MEMBER (member, row_members)
  pq_columns_get (&columns, member->key, member->type + 1,
                  G_STRUCT_MEMBER_P (self, member->offset));
  pq_columns_get (&columns, "missing", "a{ss}", &missing);
  pq_columns_get (&columns, "metrics", "@a{sd}", &metrics);
  buckets = pq_columns_get_array (&columns, "wall-buckets", "at", n_buckets);
  read_events (self, &columns);
  if (!pq_columns_check (&columns, error))
    return NULL;

  self->is_whole = TRUE;
  self->n_buckets = n_buckets;
  self->buckets = g_memdup2 (buckets, n_buckets * sizeof (guint64));
  for (gsize i = 1; i < n_buckets; i++)
    self->buckets[i] -= buckets[i - 1];
  while (g_variant_iter_next (missing, "{&s&s}", &name, &status))
    pq_row_add_event (self,
                      &(PqRowEvent){ name, "", 1, .missing = pq_status_from_string (status) });
  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    if (g_variant_lookup (metrics, *metric, "d", &value))
      pq_row_state_metric (self, *metric, value);
  return g_steal_pointer (&self);
}
