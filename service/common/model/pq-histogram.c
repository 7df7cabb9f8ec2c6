/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-histogram.h"

/* Each doubling is cut into 32 equal buckets. */
#define STEP_BITS 5
#define STEPS (1u << STEP_BITS)

static inline guint
find_bucket (guint64 value)
{
  guint shift;

  if (value < STEPS)
    return value;
  shift = 63 - __builtin_clzll (value) - STEP_BITS;
  return shift * STEPS + (value >> shift);
}

static guint64
get_middle (guint bucket)
{
  guint shift;

  if (bucket < STEPS)
    return bucket;
  shift = bucket / STEPS - 1;
  return ((guint64) (STEPS + bucket % STEPS) << shift) + ((G_GUINT64_CONSTANT (1) << shift) >> 1);
}

static inline guint64
load_count (const PqHistogram *self, guint index)
{
  switch (self->width)
    {
    case 1:
      return ((guint8 *) self->counts)[index];
    case 2:
      return ((guint16 *) self->counts)[index];
    case 4:
      return ((guint32 *) self->counts)[index];
    default:
      return ((guint64 *) self->counts)[index];
    }
}

static inline void
store_count (PqHistogram *self, guint index, guint64 count)
{
  switch (self->width)
    {
    case 1:
      ((guint8 *) self->counts)[index] = count;
      break;
    case 2:
      ((guint16 *) self->counts)[index] = count;
      break;
    case 4:
      ((guint32 *) self->counts)[index] = count;
      break;
    default:
      ((guint64 *) self->counts)[index] = count;
    }
}

static void
reshape_counts (PqHistogram *self, guint first, guint end, guint width)
{
  PqHistogram old = *self;

  self->counts = g_malloc0_n (end - first, width);
  self->first = first;
  self->n_buckets = end - first;
  self->width = width;
  for (guint i = 0; i < old.n_buckets; i++)
    store_count (self, old.first + i - first, load_count (&old, i));
  g_free (old.counts);
}

PqHistogram *
pq_histogram_new (void)
{
  return g_new0 (PqHistogram, 1);
}

void
pq_histogram_free (PqHistogram *self)
{
  g_free (self->counts);
  g_free (self);
}

void
pq_histogram_add (PqHistogram *self, guint64 value)
{

  guint bucket = find_bucket (value);
  guint doubling = bucket / STEPS * STEPS;
  guint end = self->first + self->n_buckets;
  guint64 count;

  if (G_UNLIKELY (self->n_buckets == 0))
    reshape_counts (self, doubling, doubling + STEPS, 1);
  else if (G_UNLIKELY (bucket < self->first || bucket >= end))
    reshape_counts (self, MIN (self->first, doubling), MAX (end, doubling + STEPS), self->width);

  count = load_count (self, bucket - self->first) + 1;
  if (G_UNLIKELY (self->width < 8 && count >> (8 * self->width) != 0))
    reshape_counts (self, self->first, self->first + self->n_buckets, 2 * self->width);
  store_count (self, bucket - self->first, count);

  self->min = self->count++ == 0 ? value : MIN (self->min, value);
  self->max = MAX (self->max, value);
}

guint64
pq_histogram_get_bucket (const PqHistogram *self, guint index, guint64 *value)
{
  guint64 middle = get_middle (self->first + index);

  *value = CLAMP (middle, self->min, self->max);
  return load_count (self, index);
}

void
pq_histogram_get_percentiles (const PqHistogram *self,
                              const guint *percents,
                              guint n,
                              guint64 *values)
{
  guint64 seen = 0;
  guint next = 0;

  g_assert (self->count > 0);
  for (guint i = 0; i < n; i++)
    {
      guint percent = percents[i];
      guint64 rank = self->count / 100 * percent + (self->count % 100 * percent + 99) / 100;

      g_assert (percent <= 100 && (i == 0 || percent >= percents[i - 1]));
      if (rank <= 1 || rank == self->count)
        {
          values[i] = rank == self->count ? self->max : self->min;
          continue;
        }
      while (seen < rank)
        seen += load_count (self, next++);
      pq_histogram_get_bucket (self, next - 1, &values[i]);
    }
}

guint64
pq_histogram_get_percentile (const PqHistogram *self, guint percent)
{
  guint64 value;

  pq_histogram_get_percentiles (self, &percent, 1, &value);
  return value;
}
