/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-statistics.h"

/* The counters that Prometheus sees. They are not perfqd's rows, but sums of what those have
 * gained between scrapes, so they rise only: whether names are folded, reset, or perfqd restarts.
 */
typedef struct _CtlSeries CtlSeries;

CtlSeries *ctl_series_new (guint max_series);
void ctl_series_free (CtlSeries *self);

/* Sets every sum to 0, and keeps its series. */
void ctl_series_zero (CtlSeries *self);

/* Takes @now. */
void ctl_series_update (CtlSeries *self, PqStatistics *now);

/* One row for each application and query name, without machine-wide events. */
const PqStatistics *ctl_series_get_sums (CtlSeries *self);

/* How many of perfqd's rows had no series of their own at the last update. */
guint ctl_series_get_n_folded (CtlSeries *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlSeries, ctl_series_free)
