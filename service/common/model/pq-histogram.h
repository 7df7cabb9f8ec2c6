/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Whole numbers, in buckets whose middle is within 1.6% of anything in them; those under 64 stay
 * exact. Only the span of buckets in use is stored, in counters no wider than they need to be,
 * since there is one of these for each of 10,000 rows. */
typedef struct
{
  guint64 count;
  guint64 min;
  guint64 max;
  guint16 n_buckets;

  /* private */
  guint16 first;
  guint8 width;    /* of a counter, in bytes */
  gpointer counts; /* (owned) */
} PqHistogram;

PqHistogram *pq_histogram_new (void);
void pq_histogram_free (PqHistogram *self);

void pq_histogram_add (PqHistogram *self, guint64 value);

/* In bytes. */
static inline gsize
pq_histogram_get_size (const PqHistogram *self)
{
  return sizeof *self + (gsize) self->n_buckets * self->width;
}

/* Returns how many values were near *@value. Buckets come in rising order. */
guint64 pq_histogram_get_bucket (const PqHistogram *self, guint index, guint64 *value);

/* By nearest rank, and exact at the first and the last. There must be a value. */
guint64 pq_histogram_get_percentile (const PqHistogram *self, guint percent);

/* The same for @n rising @percents, in one pass. */
void pq_histogram_get_percentiles (const PqHistogram *self,
                                   const guint *percents,
                                   guint n,
                                   guint64 *values);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqHistogram, pq_histogram_free)
