/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-result.h"

#include "pq-metric.h"

PqValue
pq_result_get_event (const PqResult *self, const PqValues *values, guint index)
{
  PqValue value = { NAN, values->status[index], values->flags[index],
                    pq_values_get_coverage (values, index) };

  if (pq_values_have (values, index))
    value.number = (long double) values->values[index] * self->schema->events[index].scale;
  return value;
}

PqValue
pq_result_get (const PqResult *self, const PqField *field, gboolean use_self)
{
  int index;

  if (field->kind == PQ_FIELD_WALL)
    return (PqValue){ self->wall_ns };
  if (field->kind == PQ_FIELD_METRIC)
    return pq_result_get_metric (self, field->name);

  index = pq_schema_find (self->schema, field->name);
  if (index < 0)
    return PQ_NO_VALUE;
  return pq_result_get_event (self, use_self ? &self->self : &self->total, index);
}

gboolean
pq_result_passes (const PqResult *self, GArray *conditions, gboolean use_self)
{
  for (guint i = 0; i < conditions->len; i++)
    {
      const PqCondition *condition = &g_array_index (conditions, PqCondition, i);

      if (!pq_condition_holds (condition, pq_result_get (self, &condition->field, use_self).number))
        return FALSE;
    }
  return TRUE;
}

/* Lays a copy out. A first pass without a block only finds the size. */
typedef struct
{
  char *block; /* (nullable) */
  gsize size;
  guint n_events;
} Layout;

/* Returns where the copy of @data is; in the first pass, and for no data, NULL. */
static gpointer
place_bytes (Layout *layout, gconstpointer data, gsize size)
{
  gsize offset = layout->size;

  if (data == NULL)
    return NULL;
  layout->size += (size + 7) & ~(gsize) 7;
  return layout->block != NULL ? memcpy (layout->block + offset, data, size) : NULL;
}

static const char *
place_text (Layout *layout, const char *text)
{
  return text != NULL ? place_bytes (layout, text, strlen (text) + 1) : NULL;
}

static PqValues
place_values (Layout *layout, const PqValues *values)
{
  PqValues copy;

  copy.values = place_bytes (layout, values->values, layout->n_events * sizeof (guint64));
  copy.status = place_bytes (layout, values->status, layout->n_events);
  copy.flags = place_bytes (layout, values->flags, layout->n_events);
  copy.coverage = place_bytes (layout, values->coverage, layout->n_events * sizeof (double));
  return copy;
}

static PqResult
place_result (Layout *layout, const PqResult *self)
{
  PqLabel *labels = place_bytes (layout, self->labels, self->n_labels * sizeof (PqLabel));
  PqThread *threads = place_bytes (layout, self->threads, self->n_threads * sizeof (PqThread));
  PqResult copy = *self;

  copy.app = place_text (layout, self->app);
  copy.app_path = place_text (layout, self->app_path);
  copy.name = place_text (layout, self->name);
  copy.total = place_values (layout, &self->total);
  copy.self = place_values (layout, &self->self);
  copy.labels = labels;
  copy.threads = threads;
  for (guint i = 0; i < self->n_labels; i++)
    {
      const char *key = place_text (layout, self->labels[i].key);
      const char *value = place_text (layout, self->labels[i].value);

      if (labels != NULL)
        labels[i] = (PqLabel){ key, value };
    }
  for (guint i = 0; i < self->n_threads; i++)
    {
      PqValues part =
          self->n_threads > 1 ? place_values (layout, &self->threads[i].values) : copy.self;

      if (threads != NULL)
        threads[i].values = part;
    }
  return copy;
}

PqResult *
pq_result_copy (const PqResult *self)
{
  Layout layout = { NULL, sizeof (PqResult), self->schema->n_events };
  PqResult *copy;

  place_result (&layout, self);
  copy = g_malloc (layout.size);
  layout = (Layout){ (char *) copy, sizeof (PqResult), layout.n_events };
  *copy = place_result (&layout, self);
  copy->size = layout.size;
  pq_schema_ref (copy->schema);
  return copy;
}

void
pq_result_free (PqResult *self)
{
  pq_schema_unref (self->schema);
  g_free (self);
}
