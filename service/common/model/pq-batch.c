/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-batch.h"

#include "pq-columns.h"

void
pq_batch_free (PqBatch *self)
{
  g_clear_pointer (&self->shared.schema, pq_schema_unref);
  g_ptr_array_unref (self->blocks);
  g_variant_unref (self->table);
  g_free (self->results);
  g_free (self);
}

/* Returns @block, which is freed with the batch. */
static gpointer
keep_block (PqBatch *self, gpointer block)
{
  g_ptr_array_add (self->blocks, block);
  return block;
}

static void
read_header (PqBatch *self, PqColumns *columns)
{
  gsize n = MIN (pq_columns_get_length (columns, "events"), PQ_MAX_EVENTS);
  g_autofree const char **events = pq_columns_get_strings (columns, "events", n);
  g_autofree const char **units = pq_columns_get_strings (columns, "units", n);
  const double *scales = pq_columns_get_array (columns, "scales", "ad", n);

  pq_columns_get (columns, "app", "&s", &self->shared.app);
  pq_columns_get (columns, "app-path", "&o", &self->shared.app_path);
  pq_columns_get (columns, "pid", "u", &self->shared.pid);
  pq_columns_get (columns, "uid", "u", &self->shared.uid);
  self->n_results = pq_columns_get_length (columns, "id");
  self->shared.schema = pq_schema_new (n);
  for (gsize i = 0; i < n && columns->bad_key == NULL; i++)
    pq_schema_append (self->shared.schema, events[i], units[i], scales[i]);
}

/* The cells of @n_rows results or threads. A status from a newer perfq has no number. */
static PqValues
read_cells (PqBatch *self,
            PqColumns *columns,
            const char *key,
            const char *status_key,
            gsize n_rows)
{
  gsize n = n_rows * self->shared.schema->n_events;
  const guint8 *given = pq_columns_get_array (columns, status_key, "ay", n);
  guint8 *status = keep_block (self, g_memdup2 (given, n));

  for (gsize i = 0; status != NULL && i < n; i++)
    if (status[i] > PERF_EVENT_STATUS_NO_DESCRIPTORS)
      status[i] = PERF_EVENT_STATUS_NOT_COUNTED;
  return (PqValues){ pq_columns_get_array (columns, key, "at", n), status };
}

static PqValues
slice_cells (const PqValues *cells, gsize first, const guint8 *flags)
{
  return (PqValues){ cells->values + first, cells->status + first, flags,
                     cells->coverage != NULL ? cells->coverage + first : NULL };
}

/* A column of @n indexes of "strings", as the strings. */
static const char **
read_texts (PqBatch *self, PqColumns *columns, const char *key, gsize n)
{
  gsize n_strings = pq_columns_get_length (columns, "strings");
  g_autofree const char **strings = pq_columns_get_strings (columns, "strings", n_strings);

  return keep_block (self, pq_columns_get_texts (columns, key, n, strings, n_strings));
}

static void
read_results (PqBatch *self, PqColumns *columns)
{
  gsize n = self->n_results;
  gsize n_events = self->shared.schema->n_events;
  const char **names = read_texts (self, columns, "name", n);
  const guint64 *ids = pq_columns_get_array (columns, "id", "at", n);
  const guint64 *parents = pq_columns_get_array (columns, "parent-id", "at", n);
  const guint64 *starts = pq_columns_get_array (columns, "start-ns", "at", n);
  const guint64 *walls = pq_columns_get_array (columns, "wall-ns", "at", n);
  const guint32 *samples = pq_columns_get_array (columns, "sample-every", "au", n);
  const guint32 *n_labels = pq_columns_get_array (columns, "n-labels", "au", n);
  const guint32 *n_threads = pq_columns_get_array (columns, "n-threads", "au", n);
  const guint8 *flags = pq_columns_get_array (columns, "flags", "ay", n * n_events);
  PqValues totals = read_cells (self, columns, "total", "total-status", n);
  PqValues own = read_cells (self, columns, "self", "self-status", n);

  if (pq_columns_get_length (columns, "total-coverage") > 0)
    {
      totals.coverage = pq_columns_get_array (columns, "total-coverage", "ad", n * n_events);
      own.coverage = pq_columns_get_array (columns, "self-coverage", "ad", n * n_events);
    }

  self->results = g_new0 (PqResult, MAX (n, 1));
  for (gsize i = 0; i < n && columns->bad_key == NULL; i++)
    {
      PqResult *result = &self->results[i];

      *result = self->shared;
      result->name = names[i];
      result->id = ids[i];
      result->parent_id = parents[i];
      result->start_ns = starts[i];
      result->wall_ns = walls[i];
      result->sample_every = samples[i];
      result->n_labels = n_labels[i];
      result->n_threads = n_threads[i];
      result->total = slice_cells (&totals, i * n_events, flags + i * n_events);
      result->self = slice_cells (&own, i * n_events, result->total.flags);
    }
}

static void
read_labels (PqBatch *self, PqColumns *columns)
{
  const PqLabel *labels;
  gsize n = 0;

  G_STATIC_ASSERT (sizeof (PqLabel) == 2 * sizeof (char *));
  for (gsize i = 0; i < self->n_results; i++)
    n += self->results[i].n_labels;
  labels = (const PqLabel *) read_texts (self, columns, "labels", 2 * n);

  for (gsize i = 0; i < self->n_results && n > 0 && columns->bad_key == NULL; i++)
    {
      self->results[i].labels = labels;
      labels += self->results[i].n_labels;
      self->results[i].n_labels = MIN (self->results[i].n_labels, PQ_MAX_LABELS);
    }
}

static void
read_threads (PqBatch *self, PqColumns *columns)
{
  PqResult *end = self->results + self->n_results;
  gsize n_threads = 0;
  gsize n_parts = 0;
  gsize cell = 0;
  const gint32 *ids;
  PqThread *thread;
  PqValues parts;

  for (const PqResult *result = self->results; result < end; result++)
    {
      n_threads += result->n_threads;
      n_parts += result->n_threads > 1 ? result->n_threads : 0;
    }
  ids = pq_columns_get_array (columns, "thread-id", "ai", n_threads);
  parts = read_cells (self, columns, "thread-values", "thread-status", n_parts);
  if (columns->bad_key != NULL)
    return;

  thread = keep_block (self, g_new (PqThread, n_threads));
  for (PqResult *result = self->results; result < end; result++)
    {
      result->threads = thread;
      if (result->n_threads == 1)
        *thread++ = (PqThread){ *ids++, result->self };
      for (guint i = 0; result->n_threads > 1 && i < result->n_threads; i++)
        {
          *thread++ = (PqThread){ *ids++, slice_cells (&parts, cell, result->self.flags) };
          cell += result->schema->n_events;
        }
    }
}

PqBatch *
pq_batch_new (GVariant *table, GError **error)
{
  g_autoptr (PqBatch) self = g_new0 (PqBatch, 1);
  PqColumns columns;

  self->table = g_variant_ref_sink (table);
  self->blocks = g_ptr_array_new_with_free_func (g_free);
  pq_columns_init (&columns, table);
  read_header (self, &columns);
  if (!pq_columns_check (&columns, error))
    return NULL;

  read_results (self, &columns);
  read_labels (self, &columns);
  read_threads (self, &columns);
  return pq_columns_check (&columns, error) ? g_steal_pointer (&self) : NULL;
}
