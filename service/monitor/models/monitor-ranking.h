/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-columns.h"
#include "monitor-order.h"
#include "monitor-sums.h"
#include "monitor-text.h"

/* A ranking's numeric column is a metric's index, or this plus the PqFieldKind of a summary. */
#define MONITOR_SUMMARY_COLUMN MONITOR_MAX_METRICS

/* Where two periods are compared, one of these is added to that. */
enum
{
  MONITOR_COLUMNS_CHANGE = 1 << 10,
  MONITOR_COLUMNS_BEFORE = 1 << 11,
  MONITOR_COLUMNS_AFTER = 1 << 12,
  MONITOR_COLUMNS_COMPARED =
      MONITOR_COLUMNS_CHANGE | MONITOR_COLUMNS_BEFORE | MONITOR_COLUMNS_AFTER,
};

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
  const char *first_app;
  gboolean has_several_apps;
  guint n_new; /* of the entries, where two periods are compared */
  guint n_gone;

  /* Intervals are slow to work out, so these last while the sums and the column do. */
  GHashTable *ranks; /* (owned) (nullable) a row → its double */
  int ranked_column;
} MonitorRanking;

/* Takes in the rows that match @search, and that are of @app's application if it is not NULL. */
void monitor_ranking_fill (MonitorRanking *self,
                           MonitorSums *sums,
                           const PqRow *app,
                           const char *search);
void monitor_ranking_clear (MonitorRanking *self);

MonitorText monitor_ranking_describe (const MonitorRanking *self, guint line, int column);

/* Whether @row has any queries, and is of @app's application and user if that is not NULL. */
gboolean monitor_row_is_of (const PqRow *row, const PqRow *app);
