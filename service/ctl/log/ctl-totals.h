/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-log-file.h"
#include "ctl-statistics.h"
#include "pq-json.h"

#define CTL_MINUTE_NS (G_GINT64_CONSTANT (60) * 1000 * 1000 * 1000)

#define CTL_TOTALS_REMOVED "The log's size cap has removed the totals before %s"
#define CTL_TOTALS_ADVICE "A larger --log-size of perfqd keeps them for longer."

/* Reads the log's totals per minute, one minute to a transaction. */
typedef struct _CtlTotals CtlTotals;

/* Totals go by name, so this turns an --app PID of @filter into that process's name. */
CtlTotals *ctl_totals_new (CtlLogFile *file, CtlFilter *filter, GError **error);
void ctl_totals_free (CtlTotals *self);

/* The first or the last minute from @since_ns and before @until_ns that has totals, or -1. */
gboolean ctl_totals_find_minute (CtlTotals *self,
                                 gint64 since_ns,
                                 gint64 until_ns,
                                 gboolean last,
                                 gint64 *minute_ns,
                                 GError **error);

/* The sums of the minutes in that period that pass --app and --name. The rows have
 * @since_ns as their first time, the longest wall time, and no other spread. @ids
 * (nullable) gets, for each row, a GArray of the ids (gint64) of the totals that it is made of. */
CtlStatistics *
ctl_totals_sum (CtlTotals *self, gint64 since_ns, gint64 until_ns, GHashTable *ids, GError **error);

/* Makes one of those rows again and adds it to @rows, unless the size cap has removed it. */
gboolean ctl_totals_sum_again (CtlTotals *self,
                               gint64 since_ns,
                               gint64 until_ns,
                               const gint64 *ids,
                               guint n_ids,
                               GPtrArray *rows,
                               GError **error);

/* The size cap has removed totals before *@since_ns, which is 0 if it has removed none. */
gboolean ctl_totals_get_start (CtlTotals *self, gint64 *since_ns, GError **error);

/* The members "app", "uid", "name" and "overflow". */
void ctl_totals_add_key_json (GString *json, const CtlRow *row);

/* Refuses the percentiles, which totals lack. @sort and @columns may be NULL. */
gboolean ctl_totals_check_fields (const CtlFilter *filter,
                                  const CtlField *sort,
                                  GArray *columns,
                                  GError **error);

/* The members from "count" to "metrics", as "perfqctl stats --json" has them. */
void ctl_totals_add_json (GString *json, const CtlRow *row);

static inline gint64
ctl_floor_minute (gint64 time_ns)
{
  return time_ns - time_ns % CTL_MINUTE_NS;
}

static inline gint64
ctl_ceil_minute (gint64 time_ns)
{
  return ctl_floor_minute (MIN (time_ns, G_MAXINT64 - CTL_MINUTE_NS) + CTL_MINUTE_NS - 1);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlTotals, ctl_totals_free)
