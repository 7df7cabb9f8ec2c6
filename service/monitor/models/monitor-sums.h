/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-comparison.h"

/* Rows for a view to show, from perfqd or from the log. Immutable and refcounted. */
typedef struct
{
  PqStatistics *statistics; /* (owned) unless it is that of @after */

  /* Only from the log. */
  GPtrArray *steps; /* (owned) (nullable) one name's PqStatistics for each part of the period */
  gint64 step_ns;   /* the least of their lengths, but for the first and the last */
  gboolean is_cut;  /* the size cap has removed the start of the period that was asked for */

  /* Only where two periods are compared. */
  PqSide *before; /* (owned) (nullable) */
  PqSide *after;  /* (owned) (nullable) */
  PqComparison comparison;
  gint64 log_start_ns; /* of its first totals, or -1 */
} MonitorSums;

/* Takes @statistics. */
MonitorSums *monitor_sums_new (PqStatistics *statistics);

/* Takes both. */
MonitorSums *monitor_sums_new_compared (PqSide *before, PqSide *after);

MonitorSums *monitor_sums_ref (MonitorSums *self);
void monitor_sums_unref (MonitorSums *self);

/* NULL if no query with that @key is in them. Accepts a NULL @self. */
const PqRow *monitor_sums_find (const MonitorSums *self, const PqRow *key);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorSums, monitor_sums_unref)
