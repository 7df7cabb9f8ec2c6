/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-series.h"

/* Beside its buckets a name has +Inf, _sum, _count and perfq_queries_total. */
#define SERIES_PER_NAME 4

/* The sum, the results that had it, and those in which it was inexact. */
#define SERIES_PER_EVENT 3

/* As many as a row of perfqd's keeps. */
#define MAX_EVENTS 128

struct _CtlSeries
{
  guint max_series;
  guint n_series; /* of every row but the last resort */
  guint n_folded;
  CtlStatistics *sums;     /* (owned) its rows have uid 0, so all users share a name */
  CtlStatistics *previous; /* (owned) (nullable) */
};

CtlSeries *
ctl_series_new (guint max_series)
{
  CtlSeries *self = g_new0 (CtlSeries, 1);

  self->max_series = max_series;
  self->sums = ctl_statistics_new ();
  return self;
}

void
ctl_series_free (CtlSeries *self)
{
  ctl_statistics_free (self->sums);
  g_clear_pointer (&self->previous, ctl_statistics_free);
  g_free (self);
}

const CtlStatistics *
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
is_exported (const CtlRowEvent *event)
{
  return event->self.count > 0 && !(event->flags & PERF_EVENT_FLAGS_MACHINE_WIDE);
}

/* These make the keys of sums, whose strings are borrowed. */
static CtlRow
get_own_key (const CtlRow *row)
{
  return (CtlRow){ row->app, row->name, .overflow = row->overflow };
}

static CtlRow
get_overflow_key (const char *app)
{
  return (CtlRow){ (char *) app, (char *) CTL_ROW_OTHER, .overflow = TRUE };
}

static gboolean
is_last_resort (const CtlRow *key)
{
  return key->overflow && g_str_equal (key->app, CTL_ROW_OTHER);
}

static guint
count_series (const CtlRow *row)
{
  return row->buckets->len + SERIES_PER_NAME + row->events->len * SERIES_PER_EVENT;
}

static CtlRow *
find_sum (CtlSeries *self, CtlRow key)
{
  return g_hash_table_lookup (self->sums->index, &key);
}

/* Takes @cost series for a row of that name, if there is room. */
static gboolean
reserve_series (CtlSeries *self, const CtlRow *key, guint cost)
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
add_whole (CtlSeries *self, CtlRow key, const CtlRow *gain)
{
  CtlRow *sum = find_sum (self, key);
  guint cost = sum == NULL ? gain->buckets->len + SERIES_PER_NAME : 0;

  for (guint i = 0; i < gain->events->len; i++)
    {
      const CtlRowEvent *event = &g_array_index (gain->events, CtlRowEvent, i);

      if (is_exported (event) && (sum == NULL || ctl_row_find_event (sum, event->name) == NULL))
        cost += SERIES_PER_EVENT;
    }
  if (cost > 0 && !reserve_series (self, &key, cost))
    return FALSE;

  if (sum == NULL)
    {
      sum = ctl_row_new (key.app, key.name);
      sum->overflow = key.overflow;
      ctl_statistics_add (self->sums, sum);
    }
  ctl_row_add_wall (sum, gain);
  for (guint i = 0; i < gain->events->len; i++)
    {
      const CtlRowEvent *event = &g_array_index (gain->events, CtlRowEvent, i);
      gboolean fits = sum->events->len < MAX_EVENTS || !is_last_resort (&key);

      if (is_exported (event) && (fits || ctl_row_find_event (sum, event->name) != NULL))
        ctl_row_add_event (sum, event);
    }
  return TRUE;
}

/* Makes room by ending the series of names that perfqd no longer has. */
static void
forget_departed (CtlSeries *self, const CtlStatistics *now)
{
  g_autoptr (GHashTable) alive = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < now->rows->len; i++)
    {
      const CtlRow *row = now->rows->pdata[i];

      g_hash_table_add (alive, find_sum (self, get_own_key (row)));
      g_hash_table_add (alive, find_sum (self, get_overflow_key (row->app)));
    }
  g_hash_table_add (alive, find_sum (self, get_overflow_key (CTL_ROW_OTHER)));

  for (guint i = self->sums->rows->len; i-- > 0;)
    {
      CtlRow *sum = self->sums->rows->pdata[i];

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
  CtlStatistics *zeros = ctl_statistics_new_gain (self->sums, self->sums);

  ctl_statistics_free (self->sums);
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
  guint64 left = (*(CtlRow *const *) a)->wall_sum_ns;
  guint64 right = (*(CtlRow *const *) b)->wall_sum_ns;

  return (left < right) - (left > right);
}

void
ctl_series_update (CtlSeries *self, CtlStatistics *now)
{
  g_autoptr (CtlStatistics) gains = ctl_statistics_new_gain (now, self->previous);

  /* Histograms with other buckets, from another version of perfqd, cannot be added. */
  if (!same_bounds (self->sums->bounds_ns, now->bounds_ns))
    {
      ctl_statistics_free (self->sums);
      self->sums = ctl_statistics_new ();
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
      const CtlRow *gain = gains->rows->pdata[i];

      if (gain->count == 0)
        self->n_folded += find_sum (self, get_own_key (gain)) == NULL;
      else if (!add_whole (self, get_own_key (gain), gain))
        {
          self->n_folded++;
          if (!add_whole (self, get_overflow_key (gain->app), gain))
            add_whole (self, get_overflow_key (CTL_ROW_OTHER), gain);
        }
    }

  g_clear_pointer (&self->previous, ctl_statistics_free);
  self->previous = now;
}
