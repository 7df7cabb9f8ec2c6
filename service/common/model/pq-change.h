/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-sample.h"

/* In percent. On a shared virtual machine, the same work takes up to twice as long in one run as in
 * the next, and all through the run, so that no result of either shows it. */
#define PQ_DEFAULT_MACHINE_NOISE 100

typedef enum
{
  PQ_CHANGE_UNKNOWN,  /* a side has no number, or the two are not alike */
  PQ_CHANGE_NO_ROWS,  /* only the totals are left, which do not show the noise */
  PQ_CHANGE_FEW_ROWS, /* too few to show it, so it may explain any change */
  PQ_CHANGE_NOISE,    /* the interval has 0 in it */
  PQ_CHANGE_CLEAR,    /* it has not */
  PQ_CHANGE_EXACT,
} PqCertainty;

/* How one field of one name differs between two sets of results. */
typedef struct
{
  PqValue before;
  PqValue after;
  PqCertainty certainty;
  double percent; /* infinite from zero, and NAN if it is unknown */

  /* The 95% interval of the difference, or NAN. */
  double low;
  double high;
  double low_percent; /* of @before */
  double high_percent;
} PqChange;

/* One name on one side. */
typedef struct
{
  const PqRow *row;       /* (nullable) */
  const PqSample *sample; /* (nullable) the results of @row */
} PqEvidence;

typedef struct
{
  gboolean use_self;
  gboolean is_same_work; /* both sides are runs of one program, and not periods of a service */
  guint n_changes;       /* whose intervals must hold all at once, 19 times in 20 */
  double machine_noise;  /* in percent: how much slower the machine may have been on one side */
} PqChangeOptions;

PqChange pq_change_estimate (PqEvidence before,
                             PqEvidence after,
                             const PqField *field,
                             const PqChangeOptions *options);

/* "+50.0%" if it is exact, "+150% (+120..+180%)", "+3.00% (-8.1..+14%) noise", "from 0 (few rows)"
 * or "-". */
char *pq_change_format (const PqChange *self);

/* "no-rows", "few-rows", "noise", "clear", "exact" or "unknown". */
const char *pq_certainty_to_string (PqCertainty certainty);
