/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-totals.h"

#include "pq-log-schema.h"

/* Each coarser kind of total gets memory that the finer kinds cannot take. */
#define NAMES_BYTES (7 * 1024 * 1024)
#define APPS_BYTES (NAMES_BYTES + 1024 * 1024)
#define EVENTS_BYTES (APPS_BYTES + 256 * 1024)
#define COUNTS_BYTES (EVENTS_BYTES + 256 * 1024)

struct _PerfdLogTotals
{
  GHashTable *table; /* (owned) a set of PerfdLogTotal */
  guint64 generation;
  PqRowBudget budget;
  gint64 latest_minute_ns; /* known not to be in the future */
};

static guint
total_hash (gconstpointer total)
{
  return pq_row_hash (total) + (guint) (((const PerfdLogTotal *) total)->minute_ns >> 32);
}

static gboolean
total_equal (const PerfdLogTotal *a, const PerfdLogTotal *b)
{
  return a->minute_ns == b->minute_ns && pq_row_equal (a, b);
}

PerfdLogTotals *
perfd_log_totals_new (guint64 generation)
{
  PerfdLogTotals *self = g_new0 (PerfdLogTotals, 1);

  self->table = g_hash_table_new_full (total_hash, (GEqualFunc) total_equal,
                                       (GDestroyNotify) pq_row_free, NULL);
  self->generation = generation;
  self->budget = (PqRowBudget){ .limit = EVENTS_BYTES, .texts = g_hash_table_new (NULL, NULL) };
  return self;
}

void
perfd_log_totals_free (PerfdLogTotals *self)
{
  g_hash_table_unref (self->budget.texts);
  g_hash_table_unref (self->table);
  g_free (self);
}

/* Makes the total if it is new and the table is under @max_bytes. */
static PerfdLogTotal *
find_total (PerfdLogTotals *self, const PerfdLogTotal *key, gsize max_bytes)
{
  PerfdLogTotal *total = g_hash_table_lookup (self->table, key);

  if (total != NULL || self->budget.used >= max_bytes)
    return total;

  total = pq_row_alloc (&key->row, sizeof (PerfdLogTotal));
  total->minute_ns = key->minute_ns;
  g_hash_table_add (self->table, total);
  pq_row_charge (&total->row, &self->budget);
  return total;
}

static PerfdLogTotal *
find_other_total (PerfdLogTotals *self, PerfdLogTotal *key)
{
  PerfdLogTotal *total;

  key->row.overflow = TRUE;
  key->row.name = PQ_ROW_OTHER;

  if ((total = find_total (self, key, APPS_BYTES)) != NULL)
    return total;

  key->row.app = PQ_ROW_OTHER;
  key->row.uid = PERFD_LOG_OTHER_UID;

  return find_total (self, key, COUNTS_BYTES);
}

/* The oldest minutes are the ones that the size cap removes, so a made-up future would stay. */
static gint64
get_minute (PerfdLogTotals *self, guint64 start_ns)
{
  guint64 minute_ns = start_ns - start_ns % PQ_MINUTE_NS;

  if (minute_ns > (guint64) self->latest_minute_ns)
    self->latest_minute_ns = g_get_real_time () * 1000 / PQ_MINUTE_NS * PQ_MINUTE_NS;
  return (gint64) MIN (minute_ns, (guint64) self->latest_minute_ns);
}

PerfdLogTotal *
perfd_log_totals_add (PerfdLogTotals *self, PerfdLogQuota *quota, const PqResult *result)
{
  PerfdLogTotal key = {
    .minute_ns = get_minute (self, result->start_ns),
    .row = { result->app, result->name, result->uid },
  };
  PerfdLogTotal *total;

  if (quota->generation != self->generation)
    {
      quota->generation = self->generation;
      quota->n_totals = 0;
    }

  /* Twice the names, since a generation may span the turn of a minute. */
  total =
      find_total (self, &key, quota->n_totals < 2 * PERFD_LOG_NAMES_PER_MINUTE ? NAMES_BYTES : 0);
  if (total != NULL)
    {
      quota->n_totals += total->row.count == 0;
      pq_row_add_result (&total->row, result, &self->budget);
      return total;
    }

  total = find_other_total (self, &key);
  if (total != NULL)
    pq_row_add_result (&total->row, result, &self->budget);
  return NULL;
}

static int
compare_totals (gconstpointer first, gconstpointer second)
{
  const PerfdLogTotal *a = *(const PerfdLogTotal *const *) first;
  const PerfdLogTotal *b = *(const PerfdLogTotal *const *) second;
  int order = strcmp (a->row.app, b->row.app);

  if (a->minute_ns != b->minute_ns)
    return a->minute_ns < b->minute_ns ? -1 : 1;
  if (a->row.uid != b->row.uid)
    return a->row.uid < b->row.uid ? -1 : 1;
  if (order != 0)
    return order;
  if (a->row.count != b->row.count)
    return a->row.count > b->row.count ? -1 : 1;
  return strcmp (a->row.name, b->row.name);
}

GPtrArray *
perfd_log_totals_free_to_array (PerfdLogTotals *self)
{
  GPtrArray *totals =
      g_ptr_array_new_full (g_hash_table_size (self->table), (GDestroyNotify) pq_row_free);
  GHashTableIter iter;
  gpointer total;

  g_hash_table_iter_init (&iter, self->table);
  while (g_hash_table_iter_next (&iter, &total, NULL))
    g_ptr_array_add (totals, total);
  g_hash_table_steal_all (self->table);
  perfd_log_totals_free (self);

  g_ptr_array_sort (totals, compare_totals);
  return totals;
}
