/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-metric.h"
#include "pq-batch.h"

#define MONITOR_NO_SLOT G_MAXUINT8

typedef struct
{
  MonitorMetric *metric; /* (owned) */
  guint event;           /* for an event: its place in the list */
  double step;           /* every value is a multiple of this, or nearly so */
} MonitorSlot;

/* The metrics that results with one event list have. Immutable and refcounted. */
typedef struct
{
  PqSchema *events; /* (owned) */

  guint8 slot_of[MONITOR_MAX_METRICS]; /* by a metric's index */
  guint n_slots;
  MonitorSlot *slots; /* (owned) wall time, the events, then the metrics that they allow */
} MonitorSchema;

MonitorSchema *monitor_schema_new (PqSchema *events, GListStore *metrics);
MonitorSchema *monitor_schema_ref (MonitorSchema *self);
void monitor_schema_unref (MonitorSchema *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorSchema, monitor_schema_unref)
