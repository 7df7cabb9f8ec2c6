/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-schema.h"
#include "pq-row.h"

/* Names one query among those of all applications. */
typedef struct
{
  guint64 id;
  guint32 pid;
} MonitorKey;

typedef struct _MonitorRecord MonitorRecord;

/* A result and its place among the others. Refcounted. */
struct _MonitorRecord
{
  /* A copy, since a row that stays in the table for an hour must not keep its whole batch in
   * memory. */
  PqResult *result;      /* (owned) */
  MonitorSchema *schema; /* (owned) */
  MonitorKey key;
  gsize size;     /* in bytes */
  guint32 second; /* when the window took it, since 1970 */

  /* MonitorRecent fills these in. */
  guint64 serial;
  MonitorRecord *parent; /* (nullable) cleared when the parent is freed */
  GPtrArray *children;   /* (owned) (nullable) */
  guint n_children;      /* those seen, whether or not they were kept */
  gsize descendants_size;
};

MonitorRecord *monitor_record_new (MonitorSchema *schema, const PqResult *result);
MonitorRecord *monitor_record_ref (MonitorRecord *self);
void monitor_record_unref (MonitorRecord *self);

/* The key of the row that @result counts towards. It borrows the strings. */
PqRow monitor_result_get_key (const PqResult *result);

/* Whether the query was asked for @metric. */
gboolean monitor_record_has (const MonitorRecord *self, const MonitorMetric *metric);

/* An event's value is taken from @values: the result's totals, its self values or a thread's. */
PqValue
monitor_record_get (const MonitorRecord *self, const PqValues *values, const MonitorMetric *metric);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorRecord, monitor_record_unref)
