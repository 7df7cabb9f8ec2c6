/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Durations, in buckets whose middle is within 1.6% of anything in them. Only
 * the span of buckets in use is stored, in counters no wider than they need to
 * be, since there is one of these for each of 10,000 rows. Zeroed, it is empty. */
typedef struct
{
  gpointer counts; /* (owned) */
  guint16 first;
  guint16 n_buckets;
  guint8 width; /* of a counter, in bytes */
} PerfdHistogram;

void perfd_histogram_clear (PerfdHistogram *self);
/* Returns the bytes by which it grew. */
gsize perfd_histogram_add (PerfdHistogram *self, guint64 value);
gsize perfd_histogram_get_size (const PerfdHistogram *self);
/* The value that has this rank, where 1 is the least. */
guint64 perfd_histogram_get_ranked (const PerfdHistogram *self, guint64 rank);
