/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-totals.h"

#include "perfd-hash.h"

/* Each coarser kind of total gets memory that the finer kinds cannot take. */
#define NAMES_BYTES (4096 * 1024)
#define APPS_BYTES (NAMES_BYTES + 512 * 1024)
#define EVENTS_BYTES (APPS_BYTES + 256 * 1024)
#define COUNTS_BYTES (EVENTS_BYTES + 256 * 1024)

struct _PerfdLogTotals
{
  GHashTable *table; /* (owned) a set of PerfdLogTotal */
  guint64 generation;
  guint64 seed;
  gsize bytes;
  gint64 latest_minute_ns; /* known not to be in the future */
};

static guint
total_hash (gconstpointer total)
{
  return ((const PerfdLogTotal *) total)->hash;
}

/* By content, since each process of an application sends its own copy of the event list. */
static gboolean
schema_equal (const PerfdSchema *a, const PerfdSchema *b)
{
  if (a == b)
    return TRUE;
  if (a == NULL || b == NULL || a->n_events != b->n_events)
    return FALSE;

  for (guint i = 0; i < a->n_events; i++)
    if (a->events[i].name != b->events[i].name || a->events[i].unit != b->events[i].unit ||
        a->events[i].scale != b->events[i].scale)
      return FALSE;
  return TRUE;
}

static gboolean
total_equal (const PerfdLogTotal *a, const PerfdLogTotal *b)
{
  return a->minute_ns == b->minute_ns && a->uid == b->uid && a->overflow == b->overflow &&
         schema_equal (a->schema, b->schema) && a->name_length == b->name_length &&
         memcmp (a->name, b->name, a->name_length) == 0 && g_str_equal (a->app, b->app);
}

static void
total_free (gpointer data)
{
  PerfdLogTotal *total = data;

  g_clear_pointer (&total->schema, perfd_schema_unref);
  g_free (total);
}

PerfdLogTotals *
perfd_log_totals_new (guint64 generation)
{
  PerfdLogTotals *self = g_new0 (PerfdLogTotals, 1);

  self->table = g_hash_table_new_full (total_hash, (GEqualFunc) total_equal, total_free, NULL);
  self->generation = generation;
  self->seed = perfd_hash_new_seed ();
  return self;
}

void
perfd_log_totals_free (PerfdLogTotals *self)
{
  g_hash_table_unref (self->table);
  g_free (self);
}

/* Makes the total if it is new and the table is under @max_bytes. */
static PerfdLogTotal *
find_total (PerfdLogTotals *self, PerfdLogTotal *key, gsize max_bytes)
{
  gsize app_length = strlen (key->app);
  guint64 hash = perfd_hash_word (self->seed, key->minute_ns + key->uid);
  PerfdLogTotal *total;
  gsize text_offset;
  gsize size;

  for (guint i = 0; key->schema != NULL && i < key->schema->n_events; i++)
    hash = perfd_hash_word (hash, (guintptr) key->schema->events[i].name);
  hash = perfd_hash_text (hash, key->app, app_length);
  key->hash = (guint) perfd_hash_text (hash, key->name, key->name_length);
  total = g_hash_table_lookup (self->table, key);
  if (total != NULL || self->bytes >= max_bytes)
    return total;

  text_offset = sizeof (PerfdLogTotal);
  if (key->schema != NULL)
    text_offset += perfd_schema_ref (key->schema)->n_events * sizeof (PerfdLogEventTotal);
  size = text_offset + app_length + key->name_length + 2;

  total = g_malloc0 (size);
  *total = *key;
  total->app = memcpy ((char *) total + text_offset, key->app, app_length);
  total->name = memcpy ((char *) total + text_offset + app_length + 1, key->name, key->name_length);
  g_hash_table_add (self->table, total);
  self->bytes += size;
  return total;
}

static PerfdLogTotal *
find_other_total (PerfdLogTotals *self, PerfdLogTotal *key)
{
  PerfdLogTotal *total;

  key->overflow = TRUE;
  key->name = PERFD_LOG_OTHER;
  key->name_length = strlen (PERFD_LOG_OTHER);
  if ((total = find_total (self, key, APPS_BYTES)) != NULL)
    return total;

  key->app = PERFD_LOG_OTHER;
  key->uid = PERFD_LOG_OTHER_UID;
  if ((total = find_total (self, key, EVENTS_BYTES)) != NULL)
    return total;

  key->schema = NULL;
  return find_total (self, key, COUNTS_BYTES);
}

/* The oldest minutes are the ones that the size cap removes, so a made-up future would stay. */
static gint64
get_minute (PerfdLogTotals *self, guint64 start_ns)
{
  guint64 minute_ns = start_ns - start_ns % PERFD_LOG_MINUTE_NS;

  if (minute_ns > (guint64) self->latest_minute_ns)
    self->latest_minute_ns = g_get_real_time () * 1000 / PERFD_LOG_MINUTE_NS * PERFD_LOG_MINUTE_NS;
  return (gint64) MIN (minute_ns, (guint64) self->latest_minute_ns);
}

static inline void
add_saturating (guint64 *sum, guint64 value)
{
  if (!g_uint64_checked_add (sum, *sum, value))
    *sum = G_MAXUINT64;
}

static void
add_result (PerfdLogTotal *total, const PerfdResult *result)
{
  guint n_events = total->schema != NULL ? total->schema->n_events : 0;

  total->count++;
  total->estimated_count += result->sample_every;
  add_saturating (&total->wall_ns, result->wall_ns);
  total->max_wall_ns = MAX (total->max_wall_ns, result->wall_ns);

  for (guint i = 0; i < n_events; i++)
    {
      PerfdLogEventTotal *event = &total->events[i];

      if (perfd_values_have (&result->self, i))
        {
          event->self_count++;
          add_saturating (&event->self_sum, result->self.values[i]);
        }
      if (!perfd_values_have (&result->total, i))
        {
          event->missing = result->total.status[i];
          continue;
        }
      event->count++;
      add_saturating (&event->sum, result->total.values[i]);
      event->max = MAX (event->max, result->total.values[i]);
      event->scaled += result->total.status[i] == PERF_EVENT_STATUS_SCALED;
      event->partial += result->total.status[i] == PERF_EVENT_STATUS_PARTIAL;
      event->flags |= result->total.flags[i];
    }
}

PerfdLogTotal *
perfd_log_totals_add (PerfdLogTotals *self, PerfdLogQuota *quota, const PerfdResult *result)
{
  PerfdLogTotal key = {
    .minute_ns = get_minute (self, result->start_ns),
    .uid = result->origin->uid,
    .app = result->origin->app,
    .name = result->name,
    .name_length = result->name_length,
    .schema = result->schema,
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
      quota->n_totals += total->count == 0;
      add_result (total, result);
      return total;
    }

  total = find_other_total (self, &key);
  if (total != NULL)
    add_result (total, result);
  return NULL;
}

static int
compare_totals (gconstpointer first, gconstpointer second)
{
  const PerfdLogTotal *a = *(const PerfdLogTotal *const *) first;
  const PerfdLogTotal *b = *(const PerfdLogTotal *const *) second;
  int order = strcmp (a->app, b->app);

  if (a->minute_ns != b->minute_ns)
    return a->minute_ns < b->minute_ns ? -1 : 1;
  if (a->uid != b->uid)
    return a->uid < b->uid ? -1 : 1;
  if (order != 0)
    return order;
  if (a->count != b->count)
    return a->count > b->count ? -1 : 1;
  return strcmp (a->name, b->name);
}

GPtrArray *
perfd_log_totals_free_to_array (PerfdLogTotals *self)
{
  GPtrArray *totals = g_ptr_array_new_full (g_hash_table_size (self->table), total_free);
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
