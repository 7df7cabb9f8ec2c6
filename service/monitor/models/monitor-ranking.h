/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-columns.h"
#include "monitor-order.h"
#include "monitor-sums.h"

/* A ranking's numeric column is a metric's index, or this plus the PqFieldKind of a summary. */
#define MONITOR_SUMMARY_COLUMN MONITOR_MAX_METRICS

/* A line of a ranking. */
typedef struct
{
  const PqRow *row;
  double number; /* that it is sorted by */
} MonitorEntry;

/* Query names in order. Set the first members, then fill it. */
typedef struct
{
  GListStore *metrics;
  PqAggregate aggregate; /* of events, as is the next */
  gboolean use_self;
  MonitorOrder order;

  MonitorSums *sums;       /* (owned) */
  GArray *entries;         /* (owned) MonitorEntry */
  MonitorColumns *columns; /* (owned) whatever the search */
  gboolean has_several_apps;
} MonitorRanking;

/* Takes in the rows that match @search, and that are of @app's application if it is not NULL. */
void monitor_ranking_fill (MonitorRanking *self,
                           MonitorSums *sums,
                           const PqRow *app,
                           const char *search);
void monitor_ranking_clear (MonitorRanking *self);

PqField monitor_ranking_get_field (const MonitorRanking *self, int column);

/* Whether @row has any queries, and is of @app's application and user if that is not NULL. */
gboolean monitor_row_is_of (const PqRow *row, const PqRow *app);
