/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-row.h"

/* Whole rows as the columns of GetStatisticsTable. */
typedef struct _PqTableWriter PqTableWriter;

PqTableWriter *pq_table_writer_new (void);

/* Returns the bytes that @row adds. It must have a histogram, and stay as it is until the end. */
gsize pq_table_writer_add (PqTableWriter *self, const PqRow *row);

/* Frees @self. */
GVariant *pq_table_writer_end (PqTableWriter *self);

/* Of PqRow. Their histograms have @n_buckets. */
GPtrArray *pq_rows_new_from_table (GVariant *table, gsize n_buckets, GError **error);
