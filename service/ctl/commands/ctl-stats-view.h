/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-ranking.h"

#define CTL_STATS_TIME_FORMAT "%F %T"

/* The table of "stats" and "run", and the options that shape it. Starts zeroed. */
typedef struct
{
  CtlRanking ranking;
  gboolean details;
} CtlStatsView;

/* @source: as for ctl_ranking_parse() */
gboolean ctl_stats_view_parse (CtlStatsView *self,
                               CtlOptions *options,
                               CtlOptionFlags source,
                               GError **error);
void ctl_stats_view_clear (CtlStatsView *self);

/* The rows to show, in order. @n_matching: (out): their number but for the limit */
GPtrArray *
ctl_stats_view_select (const CtlStatsView *self, const PqStatistics *statistics, guint *n_matching);

/* As text, with the notes that the figures need. */
void ctl_stats_view_print (const CtlStatsView *self, GPtrArray *rows);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlStatsView, ctl_stats_view_clear)
