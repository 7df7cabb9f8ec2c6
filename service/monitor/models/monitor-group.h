/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-series.h"

#define MONITOR_TYPE_GROUP (monitor_group_get_type ())
G_DECLARE_FINAL_TYPE (MonitorGroup, monitor_group, MONITOR, GROUP, GObject)

/* The statistics of the queries with one name in one application, or of a wider set. */
struct _MonitorGroup
{
  GObject parent_instance;

  PqRow key; /* (owned) its application, which is empty for a wider set, and its name */
  guint64 count;
  GPtrArray *series; /* (owned) MonitorSeries or NULL, by a metric's index */
};

MonitorGroup *monitor_group_new (const char *app, const char *name);

/* How many series the group would gain from a record of @schema. */
guint monitor_group_count_new_series (const MonitorGroup *self, const MonitorSchema *schema);
void monitor_group_add (MonitorGroup *self, const MonitorRecord *record, guint32 now);

/* NULL when none of its queries was asked for @metric. */
const MonitorSeries *monitor_group_get_series (const MonitorGroup *self,
                                               const MonitorMetric *metric);
