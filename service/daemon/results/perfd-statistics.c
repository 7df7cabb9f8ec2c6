/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-statistics.h"

#include "pq-row-table.h"

#define MAX_ROWS 10000
/* So that one user whose names never repeat leaves some to the others. */
#define MAX_ROWS_OF_USER 7500
#define MAX_APP_OVERFLOW_ROWS 1000

/* Named rows stop at the first. The rest is for their growth, and for the overflow rows. */
#define NAMED_BYTES ((gsize) 24 * 1024 * 1024)
#define ALL_BYTES ((gsize) 28 * 1024 * 1024)

/* Building a reply holds up every application, this much for up to 4 ms, and one
 * that lies unread counts against our connection. */
#define PAGE_BYTES ((gsize) 64 * 1024)

typedef struct
{
  PqRow row;
  guint64 serial; /* what a cursor names */
} Entry;

struct _PerfdStatistics
{
  GPtrArray *rows;   /* (owned) (element-type Entry) by serial */
  GHashTable *index; /* (owned) the same, as a set */
  GHashTable *users; /* (owned) the number of named rows, by uid */

  guint n_overflow;
  guint64 last_serial;
  guint64 since_ns;
  PqRowBudget budget;
};

PerfdStatistics *
perfd_statistics_new (void)
{
  PerfdStatistics *self = g_new0 (PerfdStatistics, 1);

  self->rows = g_ptr_array_new_with_free_func ((GDestroyNotify) pq_row_free);
  self->index = g_hash_table_new (pq_row_hash, pq_row_equal);
  self->users = g_hash_table_new (NULL, NULL);

  self->since_ns = g_get_real_time () * 1000;
  self->budget = (PqRowBudget){ .limit = ALL_BYTES, .texts = g_hash_table_new (NULL, NULL) };
  return self;
}

void
perfd_statistics_free (PerfdStatistics *self)
{
  g_hash_table_unref (self->budget.texts);
  g_hash_table_unref (self->users);
  g_hash_table_unref (self->index);
  g_ptr_array_unref (self->rows);
  g_free (self);
}

static guint
count_rows_of (PerfdStatistics *self, guint32 uid)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (self->users, GUINT_TO_POINTER (uid)));
}

static void
keep_row (PerfdStatistics *self, PqRow *row)
{

  g_ptr_array_add (self->rows, row);
  g_hash_table_add (self->index, row);
  if (row->overflow)
    self->n_overflow++;
  else
    g_hash_table_insert (self->users, GUINT_TO_POINTER (row->uid),
                         GUINT_TO_POINTER (count_rows_of (self, row->uid) + 1));
  pq_row_charge (row, &self->budget);
}

static gboolean
has_room_for (PerfdStatistics *self, const PqRow *key)
{
  if (key->overflow)
    return self->n_overflow < MAX_APP_OVERFLOW_ROWS && self->budget.used < ALL_BYTES;
  return self->rows->len - self->n_overflow < MAX_ROWS && self->budget.used < NAMED_BYTES &&
         (count_rows_of (self, key->uid) < MAX_ROWS_OF_USER || perfd_access_trusts (key->uid));
}

/* Adds the row if it is new, and there is room or it is the @last_resort. */
static PqRow *
find_row (PerfdStatistics *self, const PqRow *key, gboolean last_resort)
{
  Entry *entry = g_hash_table_lookup (self->index, key);

  if (entry == NULL && (last_resort || has_room_for (self, key)))
    {
      entry = pq_row_alloc (key, sizeof (Entry));
      entry->serial = ++self->last_serial;
      pq_row_make_whole (&entry->row);
      keep_row (self, &entry->row);
    }
  return (PqRow *) entry;
}

void
perfd_statistics_add (PerfdStatistics *self, const PqResult *result)
{
  PqRow key = { result->app, result->name, result->uid, FALSE };
  PqRow *row = find_row (self, &key, FALSE);

  if (row == NULL)
    {
      key.name = PQ_ROW_OTHER;
      key.overflow = TRUE;
      row = find_row (self, &key, FALSE);
    }
  if (row == NULL)
    {
      key.app = PQ_ROW_OTHER;
      row = find_row (self, &key, TRUE);
    }

  pq_row_add_result (row, result, &self->budget);
}

void
perfd_statistics_reset (PerfdStatistics *self, const PerfdFilter *filter)
{
  gsize n_rows;
  g_autofree PqRow **rows = (PqRow **) g_ptr_array_steal (self->rows, &n_rows);

  g_hash_table_remove_all (self->index);
  g_hash_table_remove_all (self->users);
  g_hash_table_remove_all (self->budget.texts);
  self->budget.used = 0;
  self->n_overflow = 0;

  for (gsize i = 0; i < n_rows; i++)
    if (perfd_filter_match_names (filter, rows[i]->uid, rows[i]->app, rows[i]->name))
      pq_row_free (rows[i]);
    else
      keep_row (self, rows[i]);

  if (filter->app == NULL && filter->name == NULL && filter->uid == PERFD_ANY)
    self->since_ns = g_get_real_time () * 1000;
}

/* The index of the first row whose serial is @cursor or more. */
static guint
find_cursor (PerfdStatistics *self, guint64 cursor)
{
  guint low = 0;

  for (guint high = self->rows->len; low < high;)
    {
      guint middle = (low + high) / 2;

      if (((const Entry *) self->rows->pdata[middle])->serial < cursor)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

/* Returns the bytes that @row adds to @page. */
typedef gsize (*AddFunc) (gpointer page, const PqRow *row);

static void
fill_page (PerfdStatistics *self,
           const PerfdFilter *filter,
           GVariantDict *info,
           AddFunc add,
           gpointer page)
{
  gsize size = 0;

  for (guint i = find_cursor (self, filter->cursor); i < self->rows->len; i++)
    {
      const Entry *entry = self->rows->pdata[i];
      const PqRow *row = &entry->row;

      if (!perfd_filter_match_names (filter, row->uid, row->app, row->name))
        continue;
      if (size >= PAGE_BYTES)
        {
          g_variant_dict_insert (info, "cursor", "t", entry->serial);
          break;
        }
      size += add (page, row);
    }

  g_variant_dict_insert (info, "since-ns", "t", self->since_ns);
  g_variant_dict_insert_value (info, "bucket-bounds-ns",
                               g_variant_new_fixed_array (G_VARIANT_TYPE_UINT64, pq_row_bounds,
                                                          PQ_N_BOUNDS, sizeof (guint64)));
}

static gsize
add_description (gpointer rows, const PqRow *row)
{
  GVariant *description = pq_row_to_variant (row);
  gsize size = g_variant_get_size (description);

  g_variant_builder_add_value (rows, description);
  return size;
}

GVariant *
perfd_statistics_describe (PerfdStatistics *self, const PerfdFilter *filter, GVariantDict *info)
{
  g_auto (GVariantBuilder) rows = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  fill_page (self, filter, info, add_description, &rows);
  return g_variant_builder_end (&rows);
}

static gsize
add_to_table (gpointer writer, const PqRow *row)
{
  return pq_table_writer_add (writer, row);
}

GVariant *
perfd_statistics_tabulate (PerfdStatistics *self, const PerfdFilter *filter, GVariantDict *info)
{
  PqTableWriter *writer = pq_table_writer_new ();

  fill_page (self, filter, info, add_to_table, writer);
  return pq_table_writer_end (writer);
}
