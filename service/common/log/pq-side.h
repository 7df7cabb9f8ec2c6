/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-change.h"
#include "pq-totals.h"

typedef enum
{
  PQ_SIDE_WIDENED, /* the period grows to whole minutes, or to the hours and days that are stored */
  PQ_SIDE_EXACT,   /* it stays as it is, and all of its rows are needed */
  PQ_SIDE_WHOLE,   /* the whole log, with the uid 0 for every user */
} PqSideKind;

/* One side of a comparison. A name's figures come from its rows if none of them is missing, and
 * otherwise from the totals. */
typedef struct
{
  PqSideKind kind;
  PqPeriod period;     /* as it was read */
  gboolean is_cut;     /* it starts later than was asked, because of the size cap */
  gboolean is_merged;  /* it has grown to a stored hour or day */
  PqStatistics *sums;  /* (owned) */
  GHashTable *samples; /* (owned) a row of @sums to its PqSample, if it has one */
} PqSide;

/* Takes --app and --name from @filter, as pq_totals_new() does. It fails if nothing is left of the
 * period, which @title names. */
PqSide *pq_side_read (PqLogFile *file,
                      PqFilter *filter,
                      PqPeriod period,
                      PqSideKind kind,
                      const char *title,
                      GError **error);
void pq_side_free (PqSide *self);

/* What it has for the key of @row. */
PqEvidence pq_side_find (const PqSide *self, const PqRow *row);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqSide, pq_side_free)
