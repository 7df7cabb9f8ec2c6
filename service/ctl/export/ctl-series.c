/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-series.h"

/* Beside its buckets a name has +Inf, _sum, _count and perfq_queries_total. */
#define SERIES_PER_NAME 4

/* The sum, the results that had it, and those in which it was inexact. */
#define SERIES_PER_EVENT 3

struct _CtlSeries
{
  guint max_series;
  guint n_series; /* of every row but the last resort */
  guint n_folded;
  PqStatistics *sums;     /* (owned) its rows have uid 0, so all users share a name */
  PqStatistics *previous; /* (owned) (nullable) */
};

CtlSeries *
ctl_series_new (guint max_series)
{
  CtlSeries *self = g_new0 (CtlSeries, 1);

  self->max_series = max_series;
  self->sums = pq_statistics_new ();
  return self;
}

void
ctl_series_free (CtlSeries *self)
{
  pq_statistics_free (self->sums);
  g_clear_pointer (&self->previous, pq_statistics_free);
  g_free (self);
}

const PqStatistics *
ctl_series_get_sums (CtlSeries *self)
{
  return self->sums;
}

guint
ctl_series_get_n_folded (CtlSeries *self)
{
  return self->n_folded;
}

static gboolean
is_exported (const PqRowEvent *event)
{
  return event->self.count > 0 && !(event->flags & PERF_EVENT_FLAGS_MACHINE_WIDE);
}

/* These make the keys of sums, whose strings are borrowed. */
static PqRow
get_own_key (const PqRow *row)
{
  return (PqRow){ row->app, row->name, .overflow = row->overflow };
}

static PqRow
get_overflow_key (const char *app)
{
  return (PqRow){ app, PQ_ROW_OTHER, .overflow = TRUE };
}

static gboolean
is_last_resort (const PqRow *key)
{
  return key->overflow && g_str_equal (key->app, PQ_ROW_OTHER);
}

static guint
count_series (const PqRow *row)
{
  return row->n_buckets + SERIES_PER_NAME + row->n_events * SERIES_PER_EVENT;
}

static PqRow *
find_sum (CtlSeries *self, PqRow key)
{
  return g_hash_table_lookup (self->sums->index, &key);
}

/* Takes @cost series for a row of that name, if there is room. */
static gboolean
reserve_series (CtlSeries *self, const PqRow *key, guint cost)
{
  /* A tenth is kept back, so that the rest of each application can still be told apart. */
  guint limit = key->overflow ? self->max_series : self->max_series - self->max_series / 10;

  if (is_last_resort (key))
    return TRUE;
  if (self->n_series + cost > limit)
    return FALSE;
  self->n_series += cost;
  return TRUE;
}

/* Adds all of @gain to the row of that name, or nothing: a mean divides an event by the count. */
static gboolean
add_whole (CtlSeries *self, PqRow key, const PqRow *gain)
{
  PqRow *sum = find_sum (self, key);
  guint cost = sum == NULL ? gain->n_buckets + SERIES_PER_NAME : 0;

  for (guint i = 0; i < gain->n_events; i++)
    {
      const PqRowEvent *event = &gain->events[i];

      if (is_exported (event) && (sum == NULL || pq_row_find_event (sum, event->name) == NULL))
        cost += SERIES_PER_EVENT;
    }
  if (cost > 0 && !reserve_series (self, &key, cost))
    return FALSE;

  if (sum == NULL)
    {
      sum = pq_row_new (&key);
      pq_statistics_add (self->sums, sum);
    }
  pq_row_add_wall (sum, gain);
  for (guint i = 0; i < gain->n_events; i++)
    {
      const PqRowEvent *event = &gain->events[i];
      gboolean fits = sum->n_events < PQ_ROW_MAX_EVENTS || !is_last_resort (&key);

      if (is_exported (event) && (fits || pq_row_find_event (sum, event->name) != NULL))
        pq_row_add_event (sum, event);
    }
  return TRUE;
}

/* Makes room by ending the series of names that perfqd no longer has. */
static void
forget_departed (CtlSeries *self, const PqStatistics *now)
{
  g_autoptr (GHashTable) alive = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < now->rows->len; i++)
    {
      const PqRow *row = now->rows->pdata[i];

      g_hash_table_add (alive, find_sum (self, get_own_key (row)));
      g_hash_table_add (alive, find_sum (self, get_overflow_key (row->app)));
    }
  g_hash_table_add (alive, find_sum (self, get_overflow_key (PQ_ROW_OTHER)));

  for (guint i = self->sums->rows->len; i-- > 0;)
    {
      PqRow *sum = self->sums->rows->pdata[i];

      if (g_hash_table_contains (alive, sum))
        continue;
      self->n_series -= count_series (sum);
      g_hash_table_remove (self->sums->index, sum);
      g_ptr_array_remove_index (self->sums->rows, i);
    }
}

void
ctl_series_zero (CtlSeries *self)
{
  PqStatistics *zeros = pq_statistics_new_gain (self->sums, self->sums);

  pq_statistics_free (self->sums);
  self->sums = zeros;
}

static gboolean
same_bounds (const GArray *a, const GArray *b)
{
  return a->len == b->len &&
         (a->len == 0 || memcmp (a->data, b->data, a->len * sizeof (guint64)) == 0);
}

static int
compare_wall_times (gconstpointer a, gconstpointer b)
{
  guint64 left = (*(PqRow *const *) a)->wall_sum_ns;
  guint64 right = (*(PqRow *const *) b)->wall_sum_ns;

  return (left < right) - (left > right);
}

void
ctl_series_update (CtlSeries *self, PqStatistics *now)
{
  g_autoptr (PqStatistics) gains = pq_statistics_new_gain (now, self->previous);

  /* Histograms with other buckets, from another version of perfqd, cannot be added. */
  if (!same_bounds (self->sums->bounds_ns, now->bounds_ns))
    {
      pq_statistics_free (self->sums);
      self->sums = pq_statistics_new ();
      self->n_series = 0;
      g_array_append_vals (self->sums->bounds_ns, now->bounds_ns->data, now->bounds_ns->len);
    }
  if (self->n_folded > 0)
    forget_departed (self, now);

  /* Where room is short, the names that took the most time get it. */
  g_ptr_array_sort (gains->rows, compare_wall_times);
  self->n_folded = 0;
  for (guint i = 0; i < gains->rows->len; i++)
    {
      const PqRow *gain = gains->rows->pdata[i];

      if (gain->count == 0)
        self->n_folded += find_sum (self, get_own_key (gain)) == NULL;
      else if (!add_whole (self, get_own_key (gain), gain))
        {
          self->n_folded++;
          if (!add_whole (self, get_overflow_key (gain->app), gain))
            add_whole (self, get_overflow_key (PQ_ROW_OTHER), gain);
        }
    }

  g_clear_pointer (&self->previous, pq_statistics_free);
  self->previous = now;
}
