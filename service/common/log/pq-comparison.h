/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-side.h"

/* Two periods of a log, or two whole logs. Any thread may use one. */
typedef struct
{
  const PqSide *before;
  const PqSide *after;

  /* These may be set after pq_comparison_init(). PqChangeOptions says what they mean. */
  gboolean use_self;
  guint n_changes;
  double machine_noise;
} PqComparison;

void pq_comparison_init (PqComparison *self, const PqSide *before, const PqSide *after);

/* Counts and sums cannot be compared once the log has changed the length of one side. */
gboolean pq_comparison_has_counts (const PqComparison *self);

/* For the name of @row, which may be of either side. */
PqChange
pq_comparison_get_change (const PqComparison *self, const PqRow *row, const PqField *field);
