/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-result.h"

/* One table of a Batch signal: results of one process with one event list, as columns. */
typedef struct
{
  PqResult shared; /* only the application, the process and the schema, which is (owned) */
  gsize n_results;
  PqResult *results; /* (owned) they point into the rest */

  /* private */
  GVariant *table;   /* (owned) */
  GPtrArray *blocks; /* (owned) */
} PqBatch;

/* @table is one a{sv} of the signal. Fails if its columns do not fit together. */
PqBatch *pq_batch_new (GVariant *table, GError **error);
void pq_batch_free (PqBatch *self);

/* Gathers such a table. */
typedef struct _PqBatchWriter PqBatchWriter;

/* Empty, for results like @first. */
PqBatchWriter *pq_batch_writer_new (const PqResult *first);
void pq_batch_writer_free (PqBatchWriter *self);

gboolean pq_batch_writer_accepts (const PqBatchWriter *self, const PqResult *result);
guint32 pq_batch_writer_get_pid (const PqBatchWriter *self);
void pq_batch_writer_add (PqBatchWriter *self, const PqResult *result);

/* About what it takes on the bus. */
gsize pq_batch_writer_get_size (const PqBatchWriter *self);

/* A full reference, in one block of memory. */
GVariant *pq_batch_writer_describe (const PqBatchWriter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqBatch, pq_batch_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqBatchWriter, pq_batch_writer_free)
