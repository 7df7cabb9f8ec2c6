/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-statistics.h"

#include "perfd-hash.h"
#include "perfd-row.h"

#define MAX_ROWS 10000
/* So that one user whose names never repeat leaves some to the others. */
#define MAX_ROWS_OF_USER 7500
#define MAX_APP_OVERFLOW_ROWS 1000
#define OVERFLOW_NAME "(other)"

/* Named rows stop at the first. The rest is for their growth, and for the overflow rows. */
#define NAMED_BYTES ((gsize) 24 * 1024 * 1024)
#define ALL_BYTES ((gsize) 28 * 1024 * 1024)

/* Building a reply holds up every application, this much for some 4 ms, and one
 * that lies unread counts against our connection. */
#define PAGE_BYTES ((gsize) 64 * 1024)

struct _PerfdStatistics
{
  GPtrArray *rows;   /* (owned) (element-type PerfdRow) by serial */
  GHashTable *index; /* (owned) the same, as a set of PerfdRowKey */
  GHashTable *users; /* (owned) the number of named rows, by uid */
  guint64 seed;
  guint n_overflow;
  guint64 last_serial;
  guint64 since_ns;
  PerfdRowBudget budget;
};

static guint
get_hash (gconstpointer key)
{
  return ((const PerfdRowKey *) key)->hash;
}

static gboolean
equal_keys (gconstpointer a, gconstpointer b)
{
  const PerfdRowKey *one = a, *other = b;

  return one->uid == other->uid && one->overflow == other->overflow &&
         strcmp (one->name, other->name) == 0 && strcmp (one->app, other->app) == 0;
}

PerfdStatistics *
perfd_statistics_new (void)
{
  PerfdStatistics *self = g_new0 (PerfdStatistics, 1);

  self->rows = g_ptr_array_new_with_free_func ((GDestroyNotify) perfd_row_free);
  self->index = g_hash_table_new (get_hash, equal_keys);
  self->users = g_hash_table_new (NULL, NULL);
  self->seed = perfd_hash_new_seed ();
  self->since_ns = g_get_real_time () * 1000;
  self->budget = (PerfdRowBudget){ .limit = ALL_BYTES, .texts = g_hash_table_new (NULL, NULL) };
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
keep_row (PerfdStatistics *self, PerfdRow *row)
{
  const PerfdRowKey *key = (const PerfdRowKey *) row;

  g_ptr_array_add (self->rows, row);
  g_hash_table_add (self->index, row);
  if (key->overflow)
    self->n_overflow++;
  else
    g_hash_table_insert (self->users, GUINT_TO_POINTER (key->uid),
                         GUINT_TO_POINTER (count_rows_of (self, key->uid) + 1));
  perfd_row_charge (row, &self->budget);
}

static gboolean
has_room_for (PerfdStatistics *self, const PerfdRowKey *key)
{
  if (key->overflow)
    return self->n_overflow < MAX_APP_OVERFLOW_ROWS && self->budget.used < ALL_BYTES;
  return self->rows->len - self->n_overflow < MAX_ROWS && self->budget.used < NAMED_BYTES &&
         (count_rows_of (self, key->uid) < MAX_ROWS_OF_USER || perfd_access_trusts (key->uid));
}

/* Adds the row if it is new, and there is room or it is the @last_resort. */
static PerfdRow *
find_row (PerfdStatistics *self, PerfdRowKey *key, gboolean last_resort)
{
  guint64 hash = perfd_hash_text (self->seed + key->uid, key->app, strlen (key->app));
  PerfdRow *row;

  key->hash = (guint) perfd_hash_text (hash, key->name, strlen (key->name));
  row = g_hash_table_lookup (self->index, key);
  if (row == NULL && (last_resort || has_room_for (self, key)))
    {
      row = perfd_row_new (key, ++self->last_serial);
      keep_row (self, row);
    }
  return row;
}

void
perfd_statistics_add (PerfdStatistics *self, const PerfdResult *result)
{
  PerfdRowKey key = { result->origin->app, result->name, result->origin->uid, FALSE };
  PerfdRow *row = find_row (self, &key, FALSE);

  if (row == NULL)
    {
      key.name = OVERFLOW_NAME;
      key.overflow = TRUE;
      row = find_row (self, &key, FALSE);
    }
  if (row == NULL)
    {
      key.app = OVERFLOW_NAME;
      row = find_row (self, &key, TRUE);
    }

  perfd_row_add (row, result, &self->budget);
}

static gboolean
row_matches (const PerfdRow *row, const PerfdFilter *filter)
{
  const PerfdRowKey *key = (const PerfdRowKey *) row;

  return perfd_filter_match_names (filter, key->uid, key->app, key->name);
}

void
perfd_statistics_reset (PerfdStatistics *self, const PerfdFilter *filter)
{
  gsize n_rows;
  g_autofree PerfdRow **rows = (PerfdRow **) g_ptr_array_steal (self->rows, &n_rows);

  g_hash_table_remove_all (self->index);
  g_hash_table_remove_all (self->users);
  g_hash_table_remove_all (self->budget.texts);
  self->budget.used = 0;
  self->n_overflow = 0;

  for (gsize i = 0; i < n_rows; i++)
    if (row_matches (rows[i], filter))
      perfd_row_free (rows[i]);
    else
      keep_row (self, rows[i]);

  if (filter->app == NULL && filter->name == NULL && filter->uid == PERFD_ANY)
    self->since_ns = g_get_real_time () * 1000;
}

GVariant *
perfd_statistics_describe (PerfdStatistics *self, const PerfdFilter *filter, GVariantDict *info)
{
  g_auto (GVariantBuilder) rows = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  gsize size = 0;

  for (guint i = 0; i < self->rows->len; i++)
    {
      const PerfdRow *row = self->rows->pdata[i];
      GVariant *description;

      if (perfd_row_get_serial (row) < filter->cursor || !row_matches (row, filter))
        continue;
      if (size >= PAGE_BYTES)
        {
          g_variant_dict_insert (info, "cursor", "t", perfd_row_get_serial (row));
          break;
        }

      description = perfd_row_describe (row);
      size += g_variant_get_size (description);
      g_variant_builder_add_value (&rows, description);
    }

  g_variant_dict_insert (info, "since-ns", "t", self->since_ns);
  g_variant_dict_insert_value (info, "bucket-bounds-ns", perfd_row_describe_bounds ());
  return g_variant_builder_end (&rows);
}
