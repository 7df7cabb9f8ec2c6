/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-result.h"

/* Reads a row's JSON columns. Each returns NULL or FALSE if they are not as perfqd writes them. */

/* What the `status` and `units` columns say, which many rows share. */
typedef struct
{
  PqSchema *schema; /* (owned) */
  guint8 status[PQ_MAX_EVENTS];
  guint8 self_status[PQ_MAX_EVENTS];
  guint8 flags[PQ_MAX_EVENTS];
  double coverage[PQ_MAX_EVENTS];
} PqLogShape;

PqLogShape *pq_log_parse_shape (const char *status, const char *units);
void pq_log_shape_free (PqLogShape *self);

/* Fills in the @values of the events that have a number according to @status. */
gboolean pq_log_parse_values (const PqSchema *schema,
                              const guint8 *status,
                              const char *json,
                              guint64 *values);

/* Keys and values in turn. */
GStrv pq_log_parse_labels (const char *json);
