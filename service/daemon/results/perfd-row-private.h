/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-histogram.h"
#include "perfd-row.h"

#define PERFD_N_BOUNDS 25
/* No metric reads more events than this. */
#define PERFD_MAX_INPUTS 2

extern const guint64 perfd_row_bounds[PERFD_N_BOUNDS];

typedef struct
{
  guint64 count;
  guint64 sum;
  guint64 max;
} PerfdSums;

typedef struct
{
  PerfdEvent event; /* (owned) its strings */
  PerfdSums total;
  PerfdSums self;
  guint64 n_scaled;
  guint64 n_partial;
  guint8 flags;
  guint8 last_status;
} PerfdColumn;

/* A ratio is only right over the results that had all of its inputs, so each
 * metric has sums of its own, in the order in which it asks for them. */
typedef struct
{
  guint64 inputs[PERFD_MAX_INPUTS];
  guint64 wall_ns;
  guint64 count;
} PerfdMetricSums;

struct _PerfdRow
{
  PerfdRowKey key; /* (owned) its strings */
  guint64 serial;

  guint64 estimated_count;
  guint64 first_ns;
  guint64 last_ns;
  PerfdSums wall;
  guint64 wall_min;
  PerfdHistogram histogram;
  guint64 buckets[PERFD_N_BOUNDS]; /* not cumulative */

  PerfdColumn *columns; /* (owned) */
  guint n_columns;

  /* For each event of the last result's list, its column, or G_MAXUINT8. */
  guint64 schema_serial;
  guint8 column_of[PERFD_MAX_EVENTS];

  PerfdMetricSums metrics[]; /* one for each of perfq_list_metrics() */
};

guint perfd_get_n_metrics (void);
