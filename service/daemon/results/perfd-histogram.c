/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-histogram.h"

/* Each doubling is cut into 32 equal buckets. */
#define STEP_BITS 5
#define STEPS (1u << STEP_BITS)

static inline guint
get_bucket (guint64 value)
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
load (const PerfdHistogram *self, guint index)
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
store (PerfdHistogram *self, guint index, guint64 count)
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
reshape (PerfdHistogram *self, guint first, guint end, guint width)
{
  PerfdHistogram wider = { g_malloc0_n (end - first, width), first, end - first, width };

  for (guint i = 0; i < self->n_buckets; i++)
    store (&wider, self->first + i - first, load (self, i));
  g_free (self->counts);
  *self = wider;
}

void
perfd_histogram_clear (PerfdHistogram *self)
{
  g_free (self->counts);
  *self = (PerfdHistogram){ 0 };
}

gsize
perfd_histogram_get_size (const PerfdHistogram *self)
{
  return (gsize) self->n_buckets * self->width;
}

gsize
perfd_histogram_add (PerfdHistogram *self, guint64 value)
{
  gsize old_size = perfd_histogram_get_size (self);
  guint bucket = get_bucket (value);
  guint doubling = bucket / STEPS * STEPS;
  guint end = self->first + self->n_buckets;
  guint64 count;

  if (G_UNLIKELY (self->n_buckets == 0))
    reshape (self, doubling, doubling + STEPS, 1);
  else if (G_UNLIKELY (bucket < self->first || bucket >= end))
    reshape (self, MIN (self->first, doubling), MAX (end, doubling + STEPS), self->width);

  count = load (self, bucket - self->first) + 1;
  if (G_UNLIKELY (self->width < 8 && count >> (8 * self->width) != 0))
    reshape (self, self->first, self->first + self->n_buckets, 2 * self->width);
  store (self, bucket - self->first, count);

  return perfd_histogram_get_size (self) - old_size;
}

guint64
perfd_histogram_get_ranked (const PerfdHistogram *self, guint64 rank)
{
  guint64 seen = 0;
  guint i = 0;

  while (i + 1 < self->n_buckets && (seen += load (self, i)) < rank)
    i++;
  return get_middle (self->first + i);
}
