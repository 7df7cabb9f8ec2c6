/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-options.h"
#include "ctl-table.h"
#include "pq-client-statistics.h"

/* Stands for the queries that lack the label. */
#define CTL_NO_LABEL "(none)"

/* How "stats", "top", "compare" and "log --totals" choose, order and show rows of statistics. */
typedef struct
{
  const PqFilter *filter;
  PqField sort;
  gboolean is_sorted;   /* otherwise @sort only orders the rows of one time */
  gboolean has_times;   /* a table starts with the time of each row */
  gboolean has_lengths; /* and then how long it is from its first time to its last */
  guint limit;
  PqAggregate aggregate; /* what an event's column, sort key and threshold mean */
  gboolean use_self;
  const char *label; /* (nullable) the rows are named for its values, and have no application */
  const char *standard_columns; /* shown before the events, unless columns were chosen */
  GArray *columns;              /* (owned) (nullable) of PqField, from --columns */

  /* (owned) (nullable) as typed */
  char *sort_text;
  char *limit_text;
  char *columns_text;
} CtlRanking;

#define CTL_OPTIONS_SERVICE (CTL_OPTIONS_BUS | CTL_OPTIONS_APP)

/* Parses the command line, with --sort, --limit, --columns and the filters beside @entries.
 * @source: the shared options that say where the statistics come from */
gboolean ctl_ranking_parse (CtlRanking *self,
                            CtlOptions *options,
                            CtlOptionFlags source,
                            const GOptionEntry *entries,
                            GError **error);
void ctl_ranking_clear (CtlRanking *self);

/* A bit for the PqFieldKind of each field that it sorts by, filters by or was asked to show. */
guint ctl_ranking_get_kinds (const CtlRanking *self);

/* @row may be NULL. */
PqValue ctl_ranking_get (const CtlRanking *self, const PqRow *row, const PqField *field);

/* The rows that have results and pass the filters, highest first, whatever the limit. */
GPtrArray *ctl_ranking_select (const CtlRanking *self, const PqStatistics *statistics);

/* The PqFields that a table of @rows has. */
GArray *ctl_ranking_list_columns (const CtlRanking *self, GPtrArray *rows);

gboolean ctl_ranking_has_one_app (GPtrArray *rows);

/* A column for @field, which a narrow terminal may drop unless the user named it. */
void ctl_ranking_add_column (const CtlRanking *self, CtlTable *table, const PqField *field);
void ctl_ranking_add_cell (const CtlRanking *self,
                           CtlTable *table,
                           const PqRow *row,
                           const PqField *field);
CtlTable *ctl_ranking_make_table (const CtlRanking *self, GPtrArray *rows);

/* A sentence on what the events' columns hold. */
const char *ctl_ranking_describe (const CtlRanking *self);

/* A line on sampling, flags and missing events, or NULL if @rows need none. */
char *ctl_ranking_list_caveats (GPtrArray *rows);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlRanking, ctl_ranking_clear)
