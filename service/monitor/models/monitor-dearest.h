/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-record.h"

#define MONITOR_N_DEAREST 10

/* The queries of one name and period that have the most of a metric. */
typedef struct
{
  PqRow *key; /* (owned) */
  const MonitorMetric *metric;
  gint64 since_ns; /* the queries' starts, from this and before the next */
  gint64 until_ns;
  GPtrArray *rows; /* (owned) MonitorRecord, the dearest first */
} MonitorDearest;

MonitorDearest *monitor_dearest_new (const PqRow *key,
                                     const MonitorMetric *metric,
                                     gint64 since_ns,
                                     gint64 until_ns);
void monitor_dearest_free (MonitorDearest *self);

/* Takes in @record if it belongs. A query may come both live and from the log. */
void monitor_dearest_offer (MonitorDearest *self, MonitorRecord *record);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorDearest, monitor_dearest_free)
