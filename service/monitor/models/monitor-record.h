/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-schema.h"

typedef struct
{
  double number; /* in its metric's unit; NAN when the status has no number */
  float coverage;
  guint8 status; /* PerfEventStatus */
  guint8 flags;  /* PerfEventFlags */
} MonitorValue;

/* Names one query among those of all applications. */
typedef struct
{
  guint64 id;
  guint32 pid;
} MonitorKey;

typedef struct _MonitorRecord MonitorRecord;

/* One finished query. It is a copy, since a row that stays in the table for an hour
 * must not keep its whole batch in memory. Refcounted. */
struct _MonitorRecord
{
  MonitorSchema *schema; /* (owned) */
  char *name;            /* (owned) an interned GRefString of plain text, as are the labels */
  MonitorKey key;
  guint64 parent_id;
  guint64 start_ns;
  guint sample_every;
  guint n_labels;
  guint n_threads;
  char **labels;      /* (owned) each key, then its value */
  gint32 *thread_ids; /* (owned) */
  gsize size;         /* in bytes */

  /* MonitorHistory fills these in. */
  guint64 serial;
  MonitorRecord *parent; /* (nullable) cleared when the parent is freed */
  GPtrArray *children;   /* (owned) (nullable) */
  guint n_children;      /* those seen, whether or not they were kept */
  gsize descendants_size;

  MonitorValue values[]; /* a row of slots each: totals, self values, then any threads */
};

/* Remembers the plain form of a batch's strings, for monitor_record_new(). */
GHashTable *monitor_text_cache_new (void);

MonitorRecord *
monitor_record_new (MonitorSchema *schema, const PqResult *result, GHashTable *texts);
MonitorRecord *monitor_record_ref (MonitorRecord *self);
void monitor_record_unref (MonitorRecord *self);

/* These return NULL when the query was not asked for @metric. Only events have the last two. */
const MonitorValue *monitor_record_get_total (const MonitorRecord *self,
                                              const MonitorMetric *metric);
const MonitorValue *monitor_record_get_self (const MonitorRecord *self,
                                             const MonitorMetric *metric);
const MonitorValue *monitor_record_get_thread_value (const MonitorRecord *self,
                                                     guint thread,
                                                     const MonitorMetric *metric);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorRecord, monitor_record_unref)
