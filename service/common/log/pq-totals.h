/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-filter.h"
#include "pq-log-file.h"
#include "pq-log-schema.h"
#include "pq-statistics.h"

#define PQ_TOTALS_REMOVED "The log's size cap has removed the totals before %s"
#define PQ_TOTALS_ADVICE "A larger --log-size of perfqd keeps them for longer."
#define PQ_ROWS_ADVICE "perfqd keeps more rows with a larger --log-size and --log-rate."

typedef struct
{
  gint64 since_ns;
  gint64 until_ns; /* exclusive */
} PqPeriod;

/* Reads the log's totals. They are stored by the minute, or by the hour or day once perfqd has
 * merged them, and each such period is read in a transaction of its own. */
typedef struct _PqTotals PqTotals;

/* Totals go by name, so this turns an --app PID of @filter into that process's name. */
PqTotals *pq_totals_new (PqLogFile *file, PqFilter *filter, GError **error);
void pq_totals_free (PqTotals *self);

/* From now on it sums only the totals with @key (nullable), which it borrows. */
void pq_totals_set_key (PqTotals *self, const PqRow *key);

/* Moves the ends of @period outwards, to those of the minutes, hours or days that they lie in. */
gboolean pq_totals_widen (PqTotals *self, PqPeriod *period, GError **error);

/* The first or the last minute, hour or day with totals that reaches into that time. Its ends are
 * -1 if there is none. The latest hour and day end where the merging has got to. */
gboolean pq_totals_find_period (PqTotals *self,
                                gint64 since_ns,
                                gint64 until_ns,
                                gboolean last,
                                PqPeriod *found,
                                GError **error);

/* The sums that pass --app and --name, over that time once it is widened. They have its ends, as
 * do the rows for their first and last times. A row has the longest wall time, and no other spread.
 * @ids (nullable) gets, for each row, a GArray of the ids (gint64) of its totals. */
PqStatistics *
pq_totals_sum (PqTotals *self, gint64 since_ns, gint64 until_ns, GHashTable *ids, GError **error);

/* Makes one of those rows again and adds it to @rows, unless a part has been merged or removed. */
gboolean pq_totals_sum_again (PqTotals *self,
                              PqPeriod period,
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
