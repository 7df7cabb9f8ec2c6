/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-filter.h"
#include "pq-log-file.h"
#include "pq-log-schema.h"
#include "pq-statistics.h"

/* Reads the log's totals per minute, one minute to a transaction. */
typedef struct _PqTotals PqTotals;

/* Totals go by name, so this turns an --app PID of @filter into that process's name. */
PqTotals *pq_totals_new (PqLogFile *file, PqFilter *filter, GError **error);
void pq_totals_free (PqTotals *self);

/* The first or the last minute from @since_ns and before @until_ns that has totals, or -1. */
gboolean pq_totals_find_minute (PqTotals *self,
                                gint64 since_ns,
                                gint64 until_ns,
                                gboolean last,
                                gint64 *minute_ns,
                                GError **error);

/* The sums of the minutes in that period that pass --app and --name. The rows have
 * @since_ns as their first time, the longest wall time, and no other spread. @ids
 * (nullable) gets, for each row, a GArray of the ids (gint64) of the totals that it is made of. */
PqStatistics *
pq_totals_sum (PqTotals *self, gint64 since_ns, gint64 until_ns, GHashTable *ids, GError **error);

/* Makes one of those rows again and adds it to @rows, unless the size cap has removed it. */
gboolean pq_totals_sum_again (PqTotals *self,
                              gint64 since_ns,
                              gint64 until_ns,
                              const gint64 *ids,
                              guint n_ids,
                              GPtrArray *rows,
                              GError **error);

/* The size cap has removed totals before *@since_ns, which is 0 if it has removed none. */
gboolean pq_totals_get_start (PqTotals *self, gint64 *since_ns, GError **error);

static inline gint64
pq_floor_minute (gint64 time_ns)
{
  return time_ns - time_ns % PQ_MINUTE_NS;
}

static inline gint64
pq_ceil_minute (gint64 time_ns)
{
  return pq_floor_minute (MIN (time_ns, G_MAXINT64 - PQ_MINUTE_NS) + PQ_MINUTE_NS - 1);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqTotals, pq_totals_free)
