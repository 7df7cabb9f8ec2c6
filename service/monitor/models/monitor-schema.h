/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-metric.h"
#include "pq-batch.h"

#define MONITOR_NO_SLOT G_MAXUINT8

typedef struct
{
  MonitorMetric *metric; /* (owned) */
  guint event;           /* for an event: its place in a batch */
} MonitorSlot;

/* What the results of one application with one event list share. Immutable and refcounted. */
typedef struct
{
  char *app;      /* (owned) an interned GRefString of plain text */
  char *app_path; /* (owned) */
  guint32 pid;
  char **events; /* (owned) as the batch spelled them */

  guint8 slot_of[MONITOR_MAX_METRICS]; /* by a metric's index */
  guint n_slots;
  MonitorSlot *slots; /* (owned) wall time, the events, then the metrics that they allow */
} MonitorSchema;

MonitorSchema *monitor_schema_new (const PqBatch *batch, GListStore *metrics);
MonitorSchema *monitor_schema_ref (MonitorSchema *self);
void monitor_schema_unref (MonitorSchema *self);
gboolean monitor_schema_fits (const MonitorSchema *self, const PqBatch *batch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorSchema, monitor_schema_unref)
