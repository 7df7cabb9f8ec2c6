/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Counts values of any size, from zero up, to within 1.6%. Whole numbers under 64 stay exact. */
typedef struct _MonitorHistogram MonitorHistogram;

MonitorHistogram *monitor_histogram_new (void);
void monitor_histogram_free (MonitorHistogram *self);
void monitor_histogram_add (MonitorHistogram *self, double value);
double monitor_histogram_get_percentile (const MonitorHistogram *self, double percent);
guint monitor_histogram_get_n_buckets (const MonitorHistogram *self);
guint64 monitor_histogram_get_bucket (const MonitorHistogram *self, guint index, double *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorHistogram, monitor_histogram_free)
