/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-field.h"
#include "pq-format.h"
#include "pq-schema.h"

#define PQ_MAX_LABELS 16

/* One reading of each of a schema's events. */
typedef struct
{
  const guint64 *values;  /* each is meaningless if its status has no number */
  const guint8 *status;   /* PerfEventStatus */
  const guint8 *flags;    /* PerfEventFlags */
  const double *coverage; /* (nullable) 0 to 1; NULL when every number has full coverage */
} PqValues;

typedef struct
{
  int thread_id;
  PqValues values;
} PqThread;

typedef struct
{
  const char *key;
  const char *value;
} PqLabel;

/* One finished query, whether it came from an application, a Batch signal or the log. It borrows
 * all that it points to from whatever read it, so reading one copies next to nothing. */
typedef struct
{
  const char *app;
  const char *app_path; /* of the application's object; NULL from the log */
  guint32 pid;
  guint32 uid;
  gint64 row; /* its id in the log, if it was read from there; otherwise 0 */
  PqSchema *schema;
  const char *name;
  guint64 id;
  guint64 parent_id; /* 0 for a root */
  guint64 start_ns;  /* since the Unix epoch */
  guint64 wall_ns;
  guint sample_every;
  guint n_labels;  /* PQ_MAX_LABELS at most */
  guint n_threads; /* 0 if it was never entered, and from the log */
  PqValues total;
  PqValues self;
  const PqLabel *labels;
  const PqThread *threads; /* a lone thread's values are @self */
  gsize size;              /* of a copy, in bytes */
} PqResult;

static inline gboolean
pq_values_have (const PqValues *self, guint index)
{
  return pq_status_has_number (self->status[index]);
}

/* It is 1 also where there is no number. */
static inline double
pq_values_get_coverage (const PqValues *self, guint index)
{
  return self->coverage != NULL && pq_values_have (self, index) ? self->coverage[index] : 1;
}

/* @values are its totals, its self values or a thread's. */
PqValue pq_result_get_event (const PqResult *self, const PqValues *values, guint index);

/* The wall time, an event, or a metric of the totals. */
PqValue pq_result_get (const PqResult *self, const PqField *field, gboolean use_self);

/* Whether every PqCondition holds. */
gboolean pq_result_passes (const PqResult *self, GArray *conditions, gboolean use_self);

/* A copy that owns all that it points to, in one block. */
PqResult *pq_result_copy (const PqResult *self);
void pq_result_free (PqResult *self);

/* The arguments of QueryFinished. For the main thread only. */
GVariant *pq_result_to_variant (const PqResult *self);
