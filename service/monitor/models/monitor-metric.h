/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

#include "pq-field.h"

/* Four full event lists. A metric's index fits a byte, with one value left to mean “none”. */
#define MONITOR_MAX_METRICS 255

#define MONITOR_TYPE_METRIC (monitor_metric_get_type ())
G_DECLARE_FINAL_TYPE (MonitorMetric, monitor_metric, MONITOR, METRIC, GObject)

/* Something that a query has a number for: its wall time, an event, or a derived metric. */
struct _MonitorMetric
{
  GObject parent_instance;

  guint index;   /* among all that have been seen */
  PqField field; /* as results and rows name it. Its strings are (owned), and GRefStrings */
  char *name;    /* (owned) plain text */
  char *unit;    /* (owned) plain text */
};

/* A list of MonitorMetric that starts with wall time and only grows. */
GListStore *monitor_metrics_new (void);

/* Returns (transfer none) NULL when the list is full. */
MonitorMetric *
monitor_metrics_ensure (GListStore *metrics, PqFieldKind kind, const char *name, const char *unit);

/* Returns (transfer none). */
MonitorMetric *monitor_metrics_get (GListStore *metrics, guint index);
