/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-result.h"

/* The statistics of one query name. */
typedef struct _PerfdRow PerfdRow;

/* The memory that rows hold together. */
typedef struct
{
  gsize used;
  gsize limit;       /* past it, a row takes no new event */
  GHashTable *texts; /* (owned) the event names and units that have been paid for */
} PerfdRowBudget;

/* A row's first member, so that a row can be used as its key. */
typedef struct
{
  const char *app;
  const char *name;
  guint32 uid;
  gboolean overflow;
  guint hash;
} PerfdRowKey;

PerfdRow *perfd_row_new (const PerfdRowKey *key, guint64 serial);
void perfd_row_free (PerfdRow *self);
guint64 perfd_row_get_serial (const PerfdRow *self);

/* Adds all that the row holds to @budget. */
void perfd_row_charge (const PerfdRow *self, PerfdRowBudget *budget);
/* Charges what it grows by. */
void perfd_row_add (PerfdRow *self, const PerfdResult *result, PerfdRowBudget *budget);

/* As a row of GetStatistics, and the bounds of its `wall-buckets`. */
GVariant *perfd_row_describe (const PerfdRow *self);
GVariant *perfd_row_describe_bounds (void);
