/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-series.h"

/* Something to show, with what the reader must know about it. */
typedef struct
{
  char *text;        /* (owned) (nullable) plain text */
  char *note;        /* (owned) (nullable) sentences */
  const char *style; /* (nullable) “scaled”, “partial” or “missing” */
} MonitorText;

void monitor_text_clear (MonitorText *self);

/* @reason is what the application says of the event, or NULL. A NULL @series stands for an event
 * that was not in the list. @values are as for monitor_record_get(). */
MonitorText
monitor_describe_value (const PqValue *value, const MonitorMetric *metric, const char *reason);
MonitorText monitor_describe_record (const MonitorRecord *record,
                                     const PqValues *values,
                                     const MonitorMetric *metric,
                                     const char *reason);
MonitorText monitor_describe_stat (const MonitorSeries *series,
                                   MonitorStat stat,
                                   const MonitorMetric *metric,
                                   const char *reason);

/* The note repeats a name that is long enough to be cut. */
MonitorText monitor_describe_name (const char *name);

/* Every digit, in groups as the locale has them. */
char *monitor_format_count (guint64 count);

/* “1 result”, “2 results”. */
char *monitor_format_counted (guint64 count, const char *one, const char *many);

char *monitor_format_end_time (const MonitorRecord *record);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MonitorText, monitor_text_clear)
