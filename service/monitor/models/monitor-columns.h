/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-record.h"

/* Decides which metrics are worth a column, from the results or rows that a page shows. */
typedef struct
{
  /* monitor_columns_settle() fills these in with MonitorMetric. */
  GPtrArray *shown;     /* (owned) wall time, the events, then the metrics that those allow */
  GPtrArray *uncounted; /* (owned) the events that were refused every time */

  /* private */
  GListStore *metrics;
  GHashTable *by_name;              /* (owned) an event's interned name → its metric or NULL */
  guint8 best[MONITOR_MAX_METRICS]; /* the best PerfEventStatus of each */
} MonitorColumns;

MonitorColumns *monitor_columns_new (GListStore *metrics);
void monitor_columns_free (MonitorColumns *self);

/* @statuses has a PerfEventStatus for each event of @schema. */
void monitor_columns_add_statuses (MonitorColumns *self,
                                   const MonitorSchema *schema,
                                   const guint8 *statuses);
void monitor_columns_add_record (MonitorColumns *self, const MonitorRecord *record);
void monitor_columns_add_row (MonitorColumns *self, const PqRow *row);
void monitor_columns_settle (MonitorColumns *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorColumns, monitor_columns_free)
