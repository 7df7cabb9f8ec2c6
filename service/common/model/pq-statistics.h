/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-row.h"

/* A set of rows: perfqd's statistics at one moment, or the sums of a period. */
typedef struct
{
  GPtrArray *rows;   /* (owned) of PqRow, oldest first */
  GHashTable *index; /* (owned) the same rows, as a set */
  GArray *bounds_ns; /* (owned) of guint64: where the rows' buckets end */
  guint64 since_ns;
  guint64 now_ns;
  gboolean own_only;
} PqStatistics;

PqStatistics *pq_statistics_new (void);
void pq_statistics_free (PqStatistics *self);

/* Takes @row. */
void pq_statistics_add (PqStatistics *self, PqRow *row);

/* What each row of @now has gained since @before (nullable), even if that is nothing. */
PqStatistics *pq_statistics_new_gain (const PqStatistics *now, const PqStatistics *before);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqStatistics, pq_statistics_free)
