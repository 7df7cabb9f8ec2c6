/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-histogram.h"

#include <math.h>

/* A bucket is a double rounded to five bits of mantissa. Such bits sort as the numbers do. */
#define DROPPED_BITS (52 - 5)

typedef union
{
  double value;
  guint64 bits;
} Bits;

typedef struct
{
  guint64 key : 64 - DROPPED_BITS;
  guint64 count : DROPPED_BITS;
} Bucket;

struct _MonitorHistogram
{
  GArray *buckets; /* (owned) of Bucket: only those in use, by key */
  guint64 count;
};

MonitorHistogram *
monitor_histogram_new (void)
{
  MonitorHistogram *self = g_new0 (MonitorHistogram, 1);

  self->buckets = g_array_new (FALSE, FALSE, sizeof (Bucket));
  return self;
}

void
monitor_histogram_free (MonitorHistogram *self)
{
  g_array_unref (self->buckets);
  g_free (self);
}

void
monitor_histogram_add (MonitorHistogram *self, double value)
{
  guint64 half = G_GUINT64_CONSTANT (1) << (DROPPED_BITS - 1);
  Bucket wanted = { .key = ((Bits){ .value = value }.bits + half) >> DROPPED_BITS, .count = 1 };
  guint low = 0;
  guint high = self->buckets->len;

  self->count++;
  while (low < high)
    {
      guint middle = (low + high) / 2;
      Bucket *bucket = &g_array_index (self->buckets, Bucket, middle);

      if (bucket->key == wanted.key)
        {
          bucket->count++;
          return;
        }
      if (bucket->key < wanted.key)
        low = middle + 1;
      else
        high = middle;
    }
  g_array_insert_val (self->buckets, low, wanted);
}

guint
monitor_histogram_get_n_buckets (const MonitorHistogram *self)
{
  return self->buckets->len;
}

/* Returns how many values were near @value. Buckets come in rising order. */
guint64
monitor_histogram_get_bucket (const MonitorHistogram *self, guint index, double *value)
{
  const Bucket *bucket = &g_array_index (self->buckets, Bucket, index);

  *value = (Bits){ .bits = (guint64) bucket->key << DROPPED_BITS }.value;
  return bucket->count;
}

/* By nearest rank; NAN when empty. */
double
monitor_histogram_get_percentile (const MonitorHistogram *self, double percent)
{
  guint64 rank = (guint64) ceil ((double) self->count * percent / 100);
  guint64 seen = 0;
  double value = NAN;

  for (guint i = 0; i < self->buckets->len && seen < MAX (rank, 1); i++)
    seen += monitor_histogram_get_bucket (self, i, &value);
  return value;
}
