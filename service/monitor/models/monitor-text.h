/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-series.h"

/* Something to show, with what the reader must know about it. */
typedef struct
{
  char *text; /* (owned) (nullable) plain text */
  char *note; /* (owned) (nullable) sentences */
  const char *style; /* (nullable) “scaled”, “partial”, “missing”, “worse” or “better” */
} MonitorText;

void monitor_text_clear (MonitorText *self);

/* @reason is what the application says of the event, or NULL. @values are as for
 * monitor_record_get(), and @aggregate and @use_self as for pq_row_get(). */
MonitorText monitor_describe_value (const PqValue *value, const PqField *field, const char *reason);
MonitorText monitor_describe_record (const MonitorRecord *record,
                                     const PqValues *values,
                                     const MonitorMetric *metric,
                                     const char *reason);
MonitorText monitor_describe_row (const PqRow *row,
                                  const PqField *field,
                                  PqAggregate aggregate,
                                  gboolean use_self);

/* What to know about sums over @n_results results, or NULL if nothing. */
char *monitor_explain_sums (const PqRowEvent *sums, guint64 n_results);

/* Any text, for a cell. A long list of columns after SELECT is left out, since it would be all that
 * fits, and the note has the whole of a name that is long enough to be cut. */
MonitorText monitor_describe_name (const char *name);
MonitorText monitor_describe_key (const PqRow *key);

/* “2026-03-01 12:00 to 13:00”, in local time. */
char *monitor_format_period (gint64 since_ns, gint64 until_ns);

/* Every digit, in groups as the locale has them. */
char *monitor_format_count (guint64 count);

/* “1 result”, “2 results”. */
char *monitor_format_counted (guint64 count, const char *one, const char *many);

char *monitor_format_end_time (const MonitorRecord *record);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MonitorText, monitor_text_clear)
