/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-batch.h"
#include "pq-columns.h"

/* The keys and the event names of a usual table. */
#define HEADER_BYTES 1024

typedef enum
{
  COLUMN_NAME,
  COLUMN_ID,
  COLUMN_PARENT_ID,
  COLUMN_START,
  COLUMN_WALL,
  COLUMN_SAMPLE_EVERY,
  COLUMN_N_LABELS,
  COLUMN_N_THREADS,
  COLUMN_TOTAL,
  COLUMN_TOTAL_STATUS,
  COLUMN_SELF,
  COLUMN_SELF_STATUS,
  COLUMN_FLAGS,
  COLUMN_LABELS,
  COLUMN_THREAD_ID,
  COLUMN_THREAD_VALUES,
  COLUMN_THREAD_STATUS,
  COLUMN_TOTAL_COVERAGE,
  COLUMN_SELF_COVERAGE,
  N_COLUMNS
} Column;

static const struct
{
  const char *key;
  const char *type;
  gsize size;
} columns[N_COLUMNS] = {
  [COLUMN_NAME] = { "name", "au", 4 },
  [COLUMN_ID] = { "id", "at", 8 },
  [COLUMN_PARENT_ID] = { "parent-id", "at", 8 },
  [COLUMN_START] = { "start-ns", "at", 8 },
  [COLUMN_WALL] = { "wall-ns", "at", 8 },
  [COLUMN_SAMPLE_EVERY] = { "sample-every", "au", 4 },
  [COLUMN_N_LABELS] = { "n-labels", "au", 4 },
  [COLUMN_N_THREADS] = { "n-threads", "au", 4 },
  [COLUMN_TOTAL] = { "total", "at", 8 },
  [COLUMN_TOTAL_STATUS] = { "total-status", "ay", 1 },
  [COLUMN_SELF] = { "self", "at", 8 },
  [COLUMN_SELF_STATUS] = { "self-status", "ay", 1 },
  [COLUMN_FLAGS] = { "flags", "ay", 1 },
  [COLUMN_LABELS] = { "labels", "au", 4 },
  [COLUMN_THREAD_ID] = { "thread-id", "ai", 4 },
  [COLUMN_THREAD_VALUES] = { "thread-values", "at", 8 },
  [COLUMN_THREAD_STATUS] = { "thread-status", "ay", 1 },
  [COLUMN_TOTAL_COVERAGE] = { "total-coverage", "ad", 8 },
  [COLUMN_SELF_COVERAGE] = { "self-coverage", "ad", 8 },
};

struct _PqBatchWriter
{
  PqResult *first; /* (owned) for what all of them share */
  gsize size;
  gboolean has_coverage;
  GPtrArray *strings;        /* (owned) */
  GHashTable *string_index;  /* (owned) */
  GString *cells[N_COLUMNS]; /* (owned) */
};

PqBatchWriter *
pq_batch_writer_new (const PqResult *first)
{
  PqBatchWriter *self = g_new0 (PqBatchWriter, 1);

  self->first = pq_result_copy (first);
  self->size = HEADER_BYTES;
  self->strings = g_ptr_array_new_with_free_func (g_free);
  self->string_index = g_hash_table_new (g_str_hash, g_str_equal);
  for (Column i = 0; i < N_COLUMNS; i++)
    self->cells[i] = g_string_new (NULL);
  return self;
}

void
pq_batch_writer_free (PqBatchWriter *self)
{
  for (Column i = 0; i < N_COLUMNS; i++)
    g_string_free (self->cells[i], TRUE);
  g_hash_table_unref (self->string_index);
  g_ptr_array_unref (self->strings);
  pq_result_free (self->first);
  g_free (self);
}

gboolean
pq_batch_writer_accepts (const PqBatchWriter *self, const PqResult *result)
{
  return self->first->schema == result->schema && self->first->pid == result->pid &&
         g_str_equal (self->first->app_path, result->app_path);
}

guint32
pq_batch_writer_get_pid (const PqBatchWriter *self)
{
  return self->first->pid;
}

gsize
pq_batch_writer_get_size (const PqBatchWriter *self)
{
  return self->size;
}

static void
append_cells (PqBatchWriter *self, Column column, gconstpointer cells, gsize n_cells)
{
  gsize size = n_cells * columns[column].size;

  g_string_append_len (self->cells[column], cells, (gssize) size);
  self->size += size;
}

static void
append_string (PqBatchWriter *self, Column column, const char *text)
{
  guint32 index = self->strings->len;
  gpointer found;

  if (g_hash_table_lookup_extended (self->string_index, text, NULL, &found))
    index = GPOINTER_TO_UINT (found);
  else
    {
      g_ptr_array_add (self->strings, g_strdup (text));
      g_hash_table_insert (self->string_index, self->strings->pdata[index],
                           GUINT_TO_POINTER (index));
      self->size += strlen (text) + 8;
    }
  append_cells (self, column, &index, 1);
}

/* Each status column follows that of its values. */
static void
append_values (PqBatchWriter *self, Column column, const PqValues *values)
{
  guint n_events = self->first->schema->n_events;
  guint64 cells[PQ_MAX_EVENTS];

  for (guint i = 0; i < n_events; i++)
    cells[i] = pq_values_have (values, i) ? values->values[i] : G_MAXUINT64;
  append_cells (self, column, cells, n_events);
  append_cells (self, column + 1, values->status, n_events);
}

/* Brings a coverage column up to its status column, whose cells have full coverage or none. */
static void
fill_coverage (PqBatchWriter *self, Column column, Column status_column)
{
  const GString *status = self->cells[status_column];

  for (gsize i = self->cells[column]->len / sizeof (double); i < status->len; i++)
    append_cells (self, column, &(double){ status->str[i] <= PERF_EVENT_STATUS_PARTIAL }, 1);
}

static void
append_covered (PqBatchWriter *self, Column column, Column coverage, const PqValues *values)
{
  if (values->coverage != NULL)
    {
      fill_coverage (self, coverage, column + 1);
      append_cells (self, coverage, values->coverage, self->first->schema->n_events);
    }
  append_values (self, column, values);
  if (self->has_coverage)
    fill_coverage (self, coverage, column + 1);
}

void
pq_batch_writer_add (PqBatchWriter *self, const PqResult *result)
{
  append_string (self, COLUMN_NAME, result->name);
  append_cells (self, COLUMN_ID, &result->id, 1);
  append_cells (self, COLUMN_PARENT_ID, &result->parent_id, 1);
  append_cells (self, COLUMN_START, &result->start_ns, 1);
  append_cells (self, COLUMN_WALL, &result->wall_ns, 1);
  append_cells (self, COLUMN_SAMPLE_EVERY, &result->sample_every, 1);
  append_cells (self, COLUMN_N_LABELS, &result->n_labels, 1);
  append_cells (self, COLUMN_N_THREADS, &result->n_threads, 1);

  self->has_coverage |= result->total.coverage != NULL || result->self.coverage != NULL;
  append_covered (self, COLUMN_TOTAL, COLUMN_TOTAL_COVERAGE, &result->total);
  append_covered (self, COLUMN_SELF, COLUMN_SELF_COVERAGE, &result->self);
  append_cells (self, COLUMN_FLAGS, result->total.flags, self->first->schema->n_events);

  for (guint i = 0; i < result->n_labels; i++)
    {
      append_string (self, COLUMN_LABELS, result->labels[i].key);
      append_string (self, COLUMN_LABELS, result->labels[i].value);
    }
  for (guint i = 0; i < result->n_threads; i++)
    {
      append_cells (self, COLUMN_THREAD_ID, &result->threads[i].thread_id, 1);
      if (result->n_threads > 1)
        append_values (self, COLUMN_THREAD_VALUES, &result->threads[i].values);
    }
}

GVariant *
pq_batch_writer_describe (const PqBatchWriter *self)
{
  g_auto (GVariantBuilder) table = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  guint n_events = self->first->schema->n_events;
  const char *names[PQ_MAX_EVENTS];
  const char *units[PQ_MAX_EVENTS];
  double scales[PQ_MAX_EVENTS];
  GVariant *description;

  for (guint i = 0; i < n_events; i++)
    {
      names[i] = self->first->schema->events[i].name;
      units[i] = self->first->schema->events[i].unit;
      scales[i] = self->first->schema->events[i].scale;
    }

  pq_dict_add (&table, "app", g_variant_new_string (self->first->app));
  pq_dict_add (&table, "app-path", g_variant_new_object_path (self->first->app_path));
  pq_dict_add (&table, "pid", g_variant_new_uint32 (self->first->pid));
  pq_dict_add (&table, "uid", g_variant_new_uint32 (self->first->uid));
  pq_dict_add (&table, "events", g_variant_new_strv (names, n_events));
  pq_dict_add (&table, "units", g_variant_new_strv (units, n_events));
  pq_dict_add_array (&table, "scales", "ad", scales, n_events, sizeof (double));
  pq_dict_add (&table, "strings",
               g_variant_new_strv ((const char *const *) self->strings->pdata, self->strings->len));

  for (Column i = 0; i < (self->has_coverage ? N_COLUMNS : COLUMN_TOTAL_COVERAGE); i++)
    pq_dict_add_array (&table, columns[i].key, columns[i].type, self->cells[i]->str,
                       self->cells[i]->len / columns[i].size, columns[i].size);

  /* As a tree it takes many times its size, and it may have to wait. */
  description = g_variant_ref_sink (g_variant_builder_end (&table));
  g_variant_get_data (description);
  return description;
}
