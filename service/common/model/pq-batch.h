/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

/* One table of a Batch signal: results of one application with one event list.
 * It is immutable and refcounted, and its strings point into the signal. */
typedef struct _PqBatch PqBatch;

typedef struct
{
  guint64 count; /* 0 when the status has no number */
  PerfEventStatus status;
  PerfEventFlags flags;
  double coverage;
} PqValue;

/* Valid for as long as its batch. */
typedef struct
{
  PqBatch *batch;
  const char *name;
  guint64 id;
  guint64 parent_id;
  guint64 start_ns;
  guint64 wall_ns;
  guint sample_every;
  guint n_labels;
  guint n_threads;
  const gint32 *thread_ids;

  /* private */
  const guint32 *labels;
  gsize first_cell;
  gsize first_thread_cell;
} PqResult;

struct _PqBatch
{
  const char *app;
  const char *app_path;
  guint32 pid;
  guint32 uid;

  gsize n_events;
  const char **events; /* (owned) the array only, as are the other string arrays */
  const char **units;
  const double *scales;

  gsize n_results;
  PqResult *results; /* (owned) */

  /* private */
  GVariant *table; /* (owned) */
  const char **strings;
  struct
  {
    const guint64 *counts;
    const guint8 *statuses;
    const double *coverages; /* (nullable) */
  } total, self, threads;
  const guint8 *flags;
};

/* @table is one a{sv} of the signal. Fails if its columns do not fit together. */
PqBatch *pq_batch_new (GVariant *table, GError **error);
PqBatch *pq_batch_ref (PqBatch *self);
void pq_batch_unref (PqBatch *self);

/* @event indexes the batch's events. */
PqValue pq_result_get_total (const PqResult *self, gsize event);
PqValue pq_result_get_self (const PqResult *self, gsize event);
PqValue pq_result_get_thread_value (const PqResult *self, guint thread, gsize event);

void pq_result_get_label (const PqResult *self, guint label, const char **key, const char **value);

/* COUNTED; SCALED if an input is scaled or partial; NOT_COUNTED if there is no number. */
PerfEventStatus pq_result_get_metric (const PqResult *self, const char *metric, double *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqBatch, pq_batch_unref)
