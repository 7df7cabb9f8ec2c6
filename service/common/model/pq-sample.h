/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-row.h"

#define PQ_MAX_BATCHES 12

#define PQ_RUNNING_EVENT "task-clock"
#define PQ_DELAY_EVENT "run-delay"

/* A number for each part of a wall time. */
typedef struct
{
  float running; /* on a CPU */
  float delayed; /* known to be waiting for one */
  float rest;
} PqParts;

/* The shares of @wall_ns. A time that is NAN has none. */
PqParts pq_parts_divide (double wall_ns, double running_ns, double delayed_ns);

/* The sum of each share times its factor. */
double pq_parts_weigh (PqParts shares, PqParts factors);

/* The results of one name, kept so that their noise can be judged. Results that follow each other
 * share the machine's state, so they are not independent; runs of them, the batches, nearly are. */
typedef struct
{
  PqRow *batches[PQ_MAX_BATCHES]; /* (owned) of @batch_size results each, but for the last */
  guint n_batches;
  guint64 batch_size;
  GArray *walls;  /* (owned) of guint64, in the order of the results */
  GArray *sorted; /* (owned) the same by size, once it is finished */
  GArray *shares; /* (owned) of PqParts, for each of @walls */
} PqSample;

PqSample *pq_sample_new (void);
void pq_sample_free (PqSample *self);

void pq_sample_add (PqSample *self, const PqResult *result, PqRowBudget *budget);

/* After the last result. Returns a new row with @key that has them all, and their percentiles. */
PqRow *pq_sample_finish (PqSample *self, const PqRow *key);

/* A finished sample that is only good for quantiles, of wall times whose parts are scaled. */
PqSample *pq_sample_new_scaled (const PqSample *self, PqParts factors);

/* The least wall time that @share of the results do not exceed. */
guint64 pq_sample_get_quantile (const PqSample *self, double share);

/* Where the quantile of all such results lies, to @z standard errors. */
void pq_sample_bound_quantile (const PqSample *self, double share, double z, double bounds[2]);

/* The value that Student's t exceeds in size with that probability. */
double pq_student_quantile (double probability, guint degrees);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqSample, pq_sample_free)
