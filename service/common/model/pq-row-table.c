/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-row-table.h"

#include "pq-columns.h"
#include "pq-metric.h"
#include "pq-row-members.h"
#include "pq-text.h"

/* In a page. */
#define USUAL_ROWS ((gsize) 200)

/* The columns beside those of pq-row-members.h. */
typedef enum
{
  COLUMN_NAME,
  COLUMN_APP,
  COLUMN_OVERFLOW,
  COLUMN_FIRST_BUCKET,
  COLUMN_N_BUCKETS,
  COLUMN_N_EVENTS,
  COLUMN_N_MISSING,
  COLUMN_N_METRICS,
  COLUMN_BUCKETS,
  COLUMN_EVENTS,
  COLUMN_UNITS,
  COLUMN_MISSING,
  COLUMN_MISSING_STATUS,
  COLUMN_METRICS,
  COLUMN_METRIC_VALUES,
  N_COLUMNS
} Column;

static const Member other_columns[N_COLUMNS] = {
  [COLUMN_NAME] = { "name", "ay", .size = 1 },
  [COLUMN_APP] = { "app", "au", .size = 4 },
  [COLUMN_OVERFLOW] = { "overflow", "ay", .size = 1 },
  [COLUMN_FIRST_BUCKET] = { "first-bucket", "au", .size = 4 },
  [COLUMN_N_BUCKETS] = { "n-buckets", "au", .size = 4 },
  [COLUMN_N_EVENTS] = { "n-events", "au", .size = 4 },
  [COLUMN_N_MISSING] = { "n-missing", "au", .size = 4 },
  [COLUMN_N_METRICS] = { "n-metrics", "au", .size = 4 },
  [COLUMN_BUCKETS] = { "buckets", "at", .size = 8 },
  [COLUMN_EVENTS] = { "events", "au", .size = 4 },
  [COLUMN_UNITS] = { "units", "au", .size = 4 },
  [COLUMN_MISSING] = { "missing", "au", .size = 4 },
  [COLUMN_MISSING_STATUS] = { "missing-status", "ay", .size = 1 },
  [COLUMN_METRICS] = { "metrics", "au", .size = 4 },
  [COLUMN_METRIC_VALUES] = { "metric-values", "ad", .size = 8 },
};

struct _PqTableWriter
{
  gsize size;
  GArray *rows;              /* (owned) of PqRow: shallow copies, with their percentiles */
  GArray *events;            /* (owned) of PqRowEvent: likewise, those that have had a number */
  GPtrArray *strings;        /* (owned) */
  GHashTable *by_text;       /* (owned) indexes of @strings */
  GHashTable *by_address;    /* (owned) the same, for those that are interned or static */
  GString *cells[N_COLUMNS]; /* (owned) */
};

PqTableWriter *
pq_table_writer_new (void)
{
  PqTableWriter *self = g_new0 (PqTableWriter, 1);

  self->rows = g_array_sized_new (FALSE, FALSE, sizeof (PqRow), USUAL_ROWS);
  self->events = g_array_sized_new (FALSE, FALSE, sizeof (PqRowEvent), 4 * USUAL_ROWS);
  self->strings = g_ptr_array_new ();
  self->by_text = g_hash_table_new (g_str_hash, g_str_equal);
  self->by_address = g_hash_table_new (NULL, NULL);
  for (Column i = 0; i < N_COLUMNS; i++)
    self->cells[i] = g_string_sized_new (USUAL_ROWS * other_columns[i].size);
  return self;
}

static void
append_cells (PqTableWriter *self, Column column, gconstpointer cells, gsize n_cells)
{
  gsize size = n_cells * other_columns[column].size;

  pq_text_append (self->cells[column], cells, size);
  self->size += size;
}

static void
append_string (PqTableWriter *self, Column column, GHashTable *known, const char *text)
{
  guint32 index = self->strings->len;
  gpointer found;

  if (g_hash_table_lookup_extended (known, text, NULL, &found))
    index = GPOINTER_TO_UINT (found);
  else
    {
      g_ptr_array_add (self->strings, (char *) text);
      g_hash_table_insert (known, (char *) text, GUINT_TO_POINTER (index));
      self->size += strlen (text) + 8;
    }
  append_cells (self, column, &index, 1);
}

static void
append_buckets (PqTableWriter *self, const PqRow *row)
{
  guint32 first = 0;
  guint32 n = row->n_buckets;

  while (n > 0 && row->buckets[n - 1] == 0)
    n--;
  for (; n > 0 && row->buckets[first] == 0; n--)
    first++;
  append_cells (self, COLUMN_FIRST_BUCKET, &first, 1);
  append_cells (self, COLUMN_N_BUCKETS, &n, 1);
  append_cells (self, COLUMN_BUCKETS, row->buckets + first, n);
}

static void
append_events (PqTableWriter *self, const PqRow *row)
{
  guint32 n_missing = 0;

  for (const PqRowEvent *event = row->events; event < row->events + row->n_events; event++)
    if (event->total.count == 0)
      {
        append_string (self, COLUMN_MISSING, self->by_address, event->name);
        append_cells (self, COLUMN_MISSING_STATUS, &event->missing, 1);
        n_missing++;
      }
    else
      {
        append_string (self, COLUMN_EVENTS, self->by_address, event->name);
        append_string (self, COLUMN_UNITS, self->by_address, event->unit);
        g_array_append_vals (self->events, event, 1);
        FOR_EACH_MEMBER (member, event_members)
        self->size += member->size;
      }
  append_cells (self, COLUMN_N_EVENTS, &(guint32){ row->n_events - n_missing }, 1);
  append_cells (self, COLUMN_N_MISSING, &n_missing, 1);
}

static void
append_metrics (PqTableWriter *self, const PqRow *row)
{
  guint32 n = 0;

  for (guint i = 0; i < row->n_metrics; i++)
    {
      PqValue value = pq_row_get_metric (row, row->metrics[i].name);

      if (!pq_status_has_number (value.status))
        continue;
      append_string (self, COLUMN_METRICS, self->by_address, row->metrics[i].name);
      append_cells (self, COLUMN_METRIC_VALUES, &(double){ (double) value.number }, 1);
      n++;
    }
  append_cells (self, COLUMN_N_METRICS, &n, 1);
}

gsize
pq_table_writer_add (PqTableWriter *self, const PqRow *row)
{
  gsize before = self->size;

  g_array_append_vals (self->rows, row, 1);
  pq_row_find_percentiles (&g_array_index (self->rows, PqRow, self->rows->len - 1));
  FOR_EACH_MEMBER (member, row_members)
  self->size += member->size;

  append_cells (self, COLUMN_NAME, row->name, strlen (row->name) + 1);
  append_string (self, COLUMN_APP, self->by_text, row->app);
  append_cells (self, COLUMN_OVERFLOW, &(guint8){ row->overflow }, 1);
  append_buckets (self, row);
  append_events (self, row);
  append_metrics (self, row);
  return self->size - before;
}

/* With a size that the compiler knows, the usual cell is one move. */
static inline void
copy_cell (gpointer to, gconstpointer from, gsize size)
{
  if (size == sizeof (guint64))
    memcpy (to, from, sizeof (guint64));
  else
    memcpy (to, from, size);
}

static void
write_member (GVariantBuilder *table, const Member *member, GArray *structs)
{
  gsize stride = g_array_get_element_size (structs);
  g_autofree char *cells = g_malloc_n (structs->len, member->size);

  for (gsize i = 0; i < structs->len; i++)
    copy_cell (cells + i * member->size, structs->data + i * stride + member->offset, member->size);
  pq_dict_add_array (table, member->key, member->type, cells, structs->len, member->size);
}

GVariant *
pq_table_writer_end (PqTableWriter *self)
{
  g_auto (GVariantBuilder) table = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  pq_dict_add (&table, "strings",
               g_variant_new_strv ((const char *const *) self->strings->pdata, self->strings->len));
  FOR_EACH_MEMBER (member, row_members)
  write_member (&table, member, self->rows);
  FOR_EACH_MEMBER (member, event_members)
  write_member (&table, member, self->events);
  for (Column i = 0; i < N_COLUMNS; i++)
    {
      const Member *column = &other_columns[i];

      pq_dict_add_array (&table, column->key, column->type, self->cells[i]->str,
                         self->cells[i]->len / column->size, column->size);
      g_string_free (self->cells[i], TRUE);
    }

  g_hash_table_unref (self->by_address);
  g_hash_table_unref (self->by_text);
  g_ptr_array_unref (self->strings);
  g_array_unref (self->events);
  g_array_unref (self->rows);
  g_free (self);
  return g_variant_builder_end (&table);
}

typedef struct
{
  PqColumns columns;
  GPtrArray *strings; /* interned GRefStrings */
  GPtrArray *rows;
} Reader;

static gconstpointer
read_cells (Reader *self, Column column, gsize n)
{
  return pq_columns_get_array (&self->columns, other_columns[column].key,
                               other_columns[column].type, n);
}

static const char **
read_texts (Reader *self, Column column, gsize n)
{
  return pq_columns_get_texts (&self->columns, other_columns[column].key, n,
                               (const char *const *) self->strings->pdata, self->strings->len);
}

/* How many cells of some other columns each row has, and all of them together. */
static const guint32 *
read_counts (Reader *self, Column column, gsize *total)
{
  const guint32 *counts = read_cells (self, column, self->rows->len);

  *total = 0;
  for (guint i = 0; counts != NULL && i < self->rows->len; i++)
    if (!g_size_checked_add (total, *total, counts[i]))
      self->columns.bad_key = other_columns[column].key;
  return counts;
}

static gboolean
is_sound (const Reader *self)
{
  return self->columns.bad_key == NULL;
}

static void
read_strings (Reader *self)
{
  gsize n = pq_columns_get_length (&self->columns, "strings");
  g_autofree const char **strings = pq_columns_get_strings (&self->columns, "strings", n);

  for (gsize i = 0; i < n && is_sound (self); i++)
    g_ptr_array_add (self->strings, g_ref_string_new_intern (strings[i]));
}

/* Returns the text at *@at, which is then after its NUL; or NULL if it is not whole and UTF-8. */
static const char *
take_name (const char *names, gsize size, gsize *at)
{
  const char *name, *end;

  if (*at == size)
    return NULL;
  name = names + *at;
  g_utf8_validate_len (name, size - *at, &end);
  if (end == names + size || *end != '\0')
    return NULL;
  *at += end + 1 - name;
  return name;
}

static void
read_rows (Reader *self)
{
  gsize n = pq_columns_get_length (&self->columns, other_columns[COLUMN_APP].key);
  gsize size = pq_columns_get_length (&self->columns, other_columns[COLUMN_NAME].key);
  const char *names = read_cells (self, COLUMN_NAME, size);
  g_autofree const char **apps = read_texts (self, COLUMN_APP, n);
  const guint8 *overflow = read_cells (self, COLUMN_OVERFLOW, n);
  const char *name;
  gsize at = 0;

  for (gsize i = 0; i < n && is_sound (self) && (name = take_name (names, size, &at)) != NULL; i++)
    {
      PqRow *row = pq_row_new (&(PqRow){ apps[i], name, .overflow = overflow[i] != 0 });

      row->is_whole = TRUE;
      g_ptr_array_add (self->rows, row);
    }
  if (is_sound (self) && (self->rows->len < n || at < size))
    self->columns.bad_key = other_columns[COLUMN_NAME].key;

  FOR_EACH_MEMBER (member, row_members)
  {
    const char *cells = pq_columns_get_array (&self->columns, member->key, member->type, n);

    for (gsize i = 0; i < n && is_sound (self); i++)
      copy_cell ((char *) self->rows->pdata[i] + member->offset, cells + i * member->size,
                 member->size);
  }
}

static void
read_buckets (Reader *self, gsize n_buckets)
{
  gsize n;
  const guint32 *counts = read_counts (self, COLUMN_N_BUCKETS, &n);
  const guint32 *firsts = read_cells (self, COLUMN_FIRST_BUCKET, self->rows->len);
  const guint64 *cells = read_cells (self, COLUMN_BUCKETS, n);

  for (guint r = 0; r < self->rows->len && is_sound (self); r++)
    {
      PqRow *row = self->rows->pdata[r];

      if ((guint64) firsts[r] + counts[r] > n_buckets)
        {
          self->columns.bad_key = other_columns[COLUMN_FIRST_BUCKET].key;
          return;
        }
      row->n_buckets = n_buckets;
      row->buckets = g_new0 (guint64, n_buckets);
      for (guint i = 0; i < counts[r]; i++)
        row->buckets[firsts[r] + i] = *cells++;
    }
}

/* The row has room for it. */
static PqRowEvent *
add_event (Reader *self, PqRow *row, const char *name, const char *unit)
{
  for (guint i = 0; i < row->n_events; i++)
    if (row->events[i].name == name)
      self->columns.bad_key = other_columns[COLUMN_EVENTS].key;
  row->events[row->n_events] =
      (PqRowEvent){ g_ref_string_acquire ((char *) name), g_ref_string_acquire ((char *) unit), 1 };
  return &row->events[row->n_events++];
}

static void
read_events (Reader *self)
{
  gsize n, n_missing, at = 0, missing_at = 0;
  const guint32 *counts = read_counts (self, COLUMN_N_EVENTS, &n);
  const guint32 *missing_counts = read_counts (self, COLUMN_N_MISSING, &n_missing);
  g_autofree const char **names = read_texts (self, COLUMN_EVENTS, n);
  g_autofree const char **units = read_texts (self, COLUMN_UNITS, n);
  g_autofree const char **missing = read_texts (self, COLUMN_MISSING, n_missing);
  const guint8 *status = read_cells (self, COLUMN_MISSING_STATUS, n_missing);
  g_autoptr (GRefString) no_unit = g_ref_string_new_intern ("");
  const char *cells[G_N_ELEMENTS (event_members)];

  FOR_EACH_MEMBER (member, event_members)
  cells[member - event_members] =
      pq_columns_get_array (&self->columns, member->key, member->type, n);

  for (guint r = 0; r < self->rows->len && is_sound (self); r++)
    {
      PqRow *row = self->rows->pdata[r];

      row->events = g_new (PqRowEvent, (gsize) counts[r] + missing_counts[r]);
      for (guint i = 0; i < counts[r] && is_sound (self); i++, at++)
        {
          char *event = (char *) add_event (self, row, names[at], units[at]);

          FOR_EACH_MEMBER (member, event_members)
          copy_cell (event + member->offset, cells[member - event_members] + at * member->size,
                     member->size);
        }
      /* A status from a newer perfq has no number. */
      for (guint i = 0; i < missing_counts[r] && is_sound (self); i++, missing_at++)
        add_event (self, row, missing[missing_at], no_unit)->missing =
            status[missing_at] <= PERF_EVENT_STATUS_NO_DESCRIPTORS ? status[missing_at]
                                                                   : PERF_EVENT_STATUS_NOT_COUNTED;
    }
}

/* Those of a newer perfq are left out. */
static void
read_metrics (Reader *self)
{
  gsize n, at = 0;
  const guint32 *counts = read_counts (self, COLUMN_N_METRICS, &n);
  g_autofree const char **names = read_texts (self, COLUMN_METRICS, n);
  const double *values = read_cells (self, COLUMN_METRIC_VALUES, n);

  for (guint r = 0; r < self->rows->len && is_sound (self); r++)
    for (guint i = 0; i < counts[r]; i++, at++)
      for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
        if (g_str_equal (*metric, names[at]))
          pq_row_state_metric (self->rows->pdata[r], *metric, values[at]);
}

GPtrArray *
pq_rows_new_from_table (GVariant *table, gsize n_buckets, GError **error)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify) pq_row_free);
  g_autoptr (GPtrArray) strings =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ref_string_release);
  Reader reader = { .strings = strings, .rows = rows };

  pq_columns_init (&reader.columns, table);
  read_strings (&reader);
  if (is_sound (&reader))
    read_rows (&reader);
  if (is_sound (&reader))
    read_buckets (&reader, n_buckets);
  if (is_sound (&reader))
    read_events (&reader);
  if (is_sound (&reader))
    read_metrics (&reader);
  return pq_columns_check (&reader.columns, error) ? g_steal_pointer (&rows) : NULL;
}
