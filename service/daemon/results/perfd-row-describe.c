/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-dict.h"
#include "perfd-row-private.h"

#include <math.h>

typedef struct
{
  const PerfdColumn *columns[2 * PERFD_MAX_EVENTS];
  guint n;
} Columns;

static GVariant *
new_array (const char *type, gconstpointer items, gsize n, gsize size)
{
  return g_variant_new_fixed_array (G_VARIANT_TYPE (type), items, n, size);
}

/* One member of every column, as an array. */
static GVariant *
gather (const Columns *columns, const char *type, gsize offset, gsize size)
{
  guint8 items[G_N_ELEMENTS (columns->columns) * sizeof (guint64)];

  for (guint i = 0; i < columns->n; i++)
    memcpy (items + i * size, (const guint8 *) columns->columns[i] + offset, size);
  return new_array (type, items, columns->n, size);
}

#define GATHER(columns, type, member)                                                              \
  gather (columns, type, offsetof (PerfdColumn, member), G_SIZEOF_MEMBER (PerfdColumn, member))

static double
get_mean (const PerfdSums *sums)
{
  return sums->count > 0 ? (double) sums->sum / (double) sums->count : NAN;
}

static void
add_events (GVariantBuilder *row, const PerfdRow *self)
{
  g_auto (GVariantBuilder) missing = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  Columns counted = { .n = 0 };
  const char *names[G_N_ELEMENTS (counted.columns)];
  const char *units[G_N_ELEMENTS (counted.columns)];
  double total_means[G_N_ELEMENTS (counted.columns)];
  double self_means[G_N_ELEMENTS (counted.columns)];

  for (guint i = 0; i < self->n_columns; i++)
    {
      const PerfdColumn *column = &self->columns[i];

      if (column->total.count == 0)
        {
          g_variant_builder_add (&missing, "{ss}", column->event.name,
                                 perf_event_status_to_string (column->last_status));
          continue;
        }
      names[counted.n] = column->event.name;
      units[counted.n] = column->event.unit;
      total_means[counted.n] = get_mean (&column->total);
      self_means[counted.n] = get_mean (&column->self);
      counted.columns[counted.n++] = column;
    }

  perfd_dict_add (row, "events", g_variant_new_strv (names, counted.n));
  perfd_dict_add (row, "units", g_variant_new_strv (units, counted.n));
  perfd_dict_add (row, "scales", GATHER (&counted, "d", event.scale));
  perfd_dict_add (row, "flags", GATHER (&counted, "y", flags));
  perfd_dict_add (row, "total-count", GATHER (&counted, "t", total.count));
  perfd_dict_add (row, "total-sum", GATHER (&counted, "t", total.sum));
  perfd_dict_add (row, "total-mean", new_array ("d", total_means, counted.n, sizeof (double)));
  perfd_dict_add (row, "total-max", GATHER (&counted, "t", total.max));
  perfd_dict_add (row, "self-count", GATHER (&counted, "t", self.count));
  perfd_dict_add (row, "self-sum", GATHER (&counted, "t", self.sum));
  perfd_dict_add (row, "self-mean", new_array ("d", self_means, counted.n, sizeof (double)));
  perfd_dict_add (row, "self-max", GATHER (&counted, "t", self.max));
  perfd_dict_add (row, "scaled-count", GATHER (&counted, "t", n_scaled));
  perfd_dict_add (row, "partial-count", GATHER (&counted, "t", n_partial));
  perfd_dict_add (row, "missing", g_variant_builder_end (&missing));
}

typedef struct
{
  const PerfdMetricSums *sums;
  guint n_given;
} Replay;

static gboolean
give_input (const char *event, guint64 *value, gpointer user_data)
{
  Replay *replay = user_data;

  if (replay->n_given == PERFD_MAX_INPUTS)
    return FALSE;
  *value = replay->sums->inputs[replay->n_given++];
  return TRUE;
}

static GVariant *
describe_metrics (const PerfdRow *self)
{
  g_auto (GVariantBuilder) metrics = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{sd}"));

  for (guint i = 0, n = perfd_get_n_metrics (); i < n; i++)
    {
      const char *name = perfq_list_metrics ()[i];
      Replay replay = { &self->metrics[i] };
      double value;

      if (replay.sums->count > 0 &&
          perfq_metric_compute (name, replay.sums->wall_ns, give_input, &replay, &value))
        g_variant_builder_add (&metrics, "{sd}", name, value);
    }
  return g_variant_builder_end (&metrics);
}

/* By nearest rank. The first and the last are known exactly. */
static GVariant *
describe_percentile (const PerfdRow *self, guint percent)
{
  guint64 count = self->wall.count;
  guint64 rank = count / 100 * percent + (count % 100 * percent + 99) / 100;
  guint64 value = perfd_histogram_get_ranked (&self->histogram, rank);

  if (rank == count)
    return g_variant_new_uint64 (self->wall.max);
  if (rank == 1)
    return g_variant_new_uint64 (self->wall_min);
  return g_variant_new_uint64 (CLAMP (value, self->wall_min, self->wall.max));
}

static GVariant *
describe_buckets (const PerfdRow *self)
{
  guint64 counts[PERFD_N_BOUNDS];
  guint64 count = 0;

  for (guint i = 0; i < PERFD_N_BOUNDS; i++)
    counts[i] = count += self->buckets[i];
  return new_array ("t", counts, PERFD_N_BOUNDS, sizeof (guint64));
}

GVariant *
perfd_row_describe (const PerfdRow *self)
{
  g_auto (GVariantBuilder) row = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  perfd_dict_add (&row, "app", g_variant_new_string (self->key.app));
  perfd_dict_add (&row, "uid", g_variant_new_uint32 (self->key.uid));
  perfd_dict_add (&row, "name", g_variant_new_string (self->key.name));
  perfd_dict_add (&row, "overflow", g_variant_new_boolean (self->key.overflow));
  perfd_dict_add (&row, "count", g_variant_new_uint64 (self->wall.count));
  perfd_dict_add (&row, "estimated-count", g_variant_new_uint64 (self->estimated_count));
  perfd_dict_add (&row, "first-ns", g_variant_new_uint64 (self->first_ns));
  perfd_dict_add (&row, "last-ns", g_variant_new_uint64 (self->last_ns));
  perfd_dict_add (&row, "wall-sum-ns", g_variant_new_uint64 (self->wall.sum));
  perfd_dict_add (&row, "wall-min-ns", g_variant_new_uint64 (self->wall_min));
  perfd_dict_add (&row, "wall-max-ns", g_variant_new_uint64 (self->wall.max));
  perfd_dict_add (&row, "wall-p50-ns", describe_percentile (self, 50));
  perfd_dict_add (&row, "wall-p95-ns", describe_percentile (self, 95));
  perfd_dict_add (&row, "wall-p99-ns", describe_percentile (self, 99));
  perfd_dict_add (&row, "wall-buckets", describe_buckets (self));
  add_events (&row, self);
  perfd_dict_add (&row, "metrics", describe_metrics (self));
  return g_variant_builder_end (&row);
}

GVariant *
perfd_row_describe_bounds (void)
{
  return new_array ("t", perfd_row_bounds, PERFD_N_BOUNDS, sizeof (guint64));
}
