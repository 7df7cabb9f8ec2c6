/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-batch.h"

#include "pq-columns.h"
#include "pq-format.h"

static void
batch_clear (gpointer data)
{
  PqBatch *self = data;

  g_free (self->events);
  g_free (self->units);
  g_free (self->strings);
  g_free (self->results);
  g_variant_unref (self->table);
}

PqBatch *
pq_batch_ref (PqBatch *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
pq_batch_unref (PqBatch *self)
{
  g_atomic_rc_box_release_full (self, batch_clear);
}

static void
read_header (PqBatch *self, PqColumns *columns)
{
  pq_columns_get (columns, "app", "&s", &self->app);
  pq_columns_get (columns, "app-path", "&o", &self->app_path);
  pq_columns_get (columns, "pid", "u", &self->pid);
  pq_columns_get (columns, "uid", "u", &self->uid);

  self->n_events = pq_columns_get_length (columns, "events");
  self->events = pq_columns_get_strings (columns, "events", self->n_events);
  self->units = pq_columns_get_strings (columns, "units", self->n_events);
  self->scales = pq_columns_get_array (columns, "scales", "ad", self->n_events);
  self->n_results = pq_columns_get_length (columns, "id");
}

static void
read_cells (PqBatch *self, PqColumns *columns)
{
  gsize n = self->n_results * self->n_events;

  self->total.counts = pq_columns_get_array (columns, "total", "at", n);
  self->total.statuses = pq_columns_get_array (columns, "total-status", "ay", n);
  self->self.counts = pq_columns_get_array (columns, "self", "at", n);
  self->self.statuses = pq_columns_get_array (columns, "self-status", "ay", n);
  self->flags = pq_columns_get_array (columns, "flags", "ay", n);

  if (pq_columns_get_length (columns, "total-coverage") > 0)
    {
      self->total.coverages = pq_columns_get_array (columns, "total-coverage", "ad", n);
      self->self.coverages = pq_columns_get_array (columns, "self-coverage", "ad", n);
    }
}

static const guint32 *
read_string_indexes (PqColumns *columns, const char *key, gsize length, gsize n_strings)
{
  const guint32 *indexes = pq_columns_get_array (columns, key, "au", length);

  for (gsize i = 0; indexes != NULL && i < length; i++)
    if (indexes[i] >= n_strings)
      columns->bad_key = key;
  return indexes;
}

static gboolean
read_results (PqBatch *self, PqColumns *columns, GError **error)
{
  gsize n = self->n_results;
  gsize n_strings = pq_columns_get_length (columns, "strings");
  const guint32 *names = read_string_indexes (columns, "name", n, n_strings);
  const guint64 *ids = pq_columns_get_array (columns, "id", "at", n);
  const guint64 *parents = pq_columns_get_array (columns, "parent-id", "at", n);
  const guint64 *starts = pq_columns_get_array (columns, "start-ns", "at", n);
  const guint64 *walls = pq_columns_get_array (columns, "wall-ns", "at", n);
  const guint32 *samples = pq_columns_get_array (columns, "sample-every", "au", n);
  const guint32 *n_labels = pq_columns_get_array (columns, "n-labels", "au", n);
  const guint32 *n_threads = pq_columns_get_array (columns, "n-threads", "au", n);
  const guint32 *labels;
  const gint32 *thread_ids;
  gsize label = 0;
  gsize thread = 0;
  gsize thread_cell = 0;

  self->strings = pq_columns_get_strings (columns, "strings", n_strings);
  if (!pq_columns_check (columns, error))
    return FALSE;

  self->results = g_new (PqResult, n);
  for (gsize i = 0; i < n; i++)
    {
      self->results[i] = (PqResult){
        .batch = self,
        .name = self->strings[names[i]],
        .id = ids[i],
        .parent_id = parents[i],
        .start_ns = starts[i],
        .wall_ns = walls[i],
        .sample_every = samples[i],
        .n_labels = n_labels[i],
        .n_threads = n_threads[i],
        .first_cell = i * self->n_events,
        .first_thread_cell = thread_cell,
      };
      label += (gsize) n_labels[i] * 2;
      thread += n_threads[i];
      if (n_threads[i] > 1)
        thread_cell += n_threads[i] * self->n_events;
    }

  labels = read_string_indexes (columns, "labels", label, n_strings);
  thread_ids = pq_columns_get_array (columns, "thread-id", "ai", thread);
  self->threads.counts = pq_columns_get_array (columns, "thread-values", "at", thread_cell);
  self->threads.statuses = pq_columns_get_array (columns, "thread-status", "ay", thread_cell);
  if (!pq_columns_check (columns, error))
    return FALSE;

  label = thread = 0;
  for (gsize i = 0; i < n; i++)
    {
      self->results[i].labels = n_labels[i] > 0 ? labels + label : NULL;
      self->results[i].thread_ids = n_threads[i] > 0 ? thread_ids + thread : NULL;
      label += (gsize) n_labels[i] * 2;
      thread += n_threads[i];
    }
  return TRUE;
}

PqBatch *
pq_batch_new (GVariant *table, GError **error)
{
  g_autoptr (PqBatch) self = g_atomic_rc_box_new0 (PqBatch);
  PqColumns columns;

  self->table = g_variant_ref_sink (table);
  pq_columns_init (&columns, table);
  read_header (self, &columns);
  read_cells (self, &columns);
  return read_results (self, &columns, error) ? g_steal_pointer (&self) : NULL;
}

static PqValue
make_value (const guint64 *counts,
            const guint8 *statuses,
            const double *coverages,
            gsize cell,
            guint8 flags)
{
  PqValue value = { .status = statuses[cell], .flags = flags };

  if (value.status > PERF_EVENT_STATUS_NO_DESCRIPTORS)
    value.status = PERF_EVENT_STATUS_NOT_COUNTED;
  if (pq_status_has_number (value.status))
    {
      value.count = counts[cell];
      value.coverage = coverages != NULL ? coverages[cell] : 1;
    }
  return value;
}

PqValue
pq_result_get_total (const PqResult *self, gsize event)
{
  const PqBatch *batch = self->batch;
  gsize cell = self->first_cell + event;

  return make_value (batch->total.counts, batch->total.statuses, batch->total.coverages, cell,
                     batch->flags[cell]);
}

PqValue
pq_result_get_self (const PqResult *self, gsize event)
{
  const PqBatch *batch = self->batch;
  gsize cell = self->first_cell + event;

  return make_value (batch->self.counts, batch->self.statuses, batch->self.coverages, cell,
                     batch->flags[cell]);
}

PqValue
pq_result_get_thread_value (const PqResult *self, guint thread, gsize event)
{
  const PqBatch *batch = self->batch;

  if (self->n_threads == 1)
    return pq_result_get_self (self, event);
  return make_value (batch->threads.counts, batch->threads.statuses, NULL,
                     self->first_thread_cell + thread * batch->n_events + event,
                     batch->flags[self->first_cell + event]);
}

void
pq_result_get_label (const PqResult *self, guint label, const char **key, const char **value)
{
  const guint32 *pair = self->labels + (gsize) label * 2;

  *key = self->batch->strings[pair[0]];
  *value = self->batch->strings[pair[1]];
}

typedef struct
{
  const PqResult *result;
  gboolean inexact; /* whether any value looked up so far was */
} Lookup;

static gboolean
lookup_total (const char *event, guint64 *count, gpointer user_data)
{
  Lookup *lookup = user_data;
  const PqBatch *batch = lookup->result->batch;

  for (gsize i = 0; i < batch->n_events; i++)
    if (g_str_equal (batch->events[i], event))
      {
        PqValue value = pq_result_get_total (lookup->result, i);

        if (!pq_status_has_number (value.status))
          return FALSE;
        lookup->inexact |= value.status != PERF_EVENT_STATUS_COUNTED;
        *count = value.count;
        return TRUE;
      }
  return FALSE;
}

PerfEventStatus
pq_result_get_metric (const PqResult *self, const char *metric, double *value)
{
  Lookup lookup = { self };

  if (!perfq_metric_compute (metric, self->wall_ns, lookup_total, &lookup, value))
    return PERF_EVENT_STATUS_NOT_COUNTED;
  return lookup.inexact ? PERF_EVENT_STATUS_SCALED : PERF_EVENT_STATUS_COUNTED;
}
