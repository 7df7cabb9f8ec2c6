/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-text.h"

#include "pq-format.h"

#include <math.h>

/* Shorter names fit the narrowest column. */
#define LONG_NAME 10

void
monitor_text_clear (MonitorText *self)
{
  g_clear_pointer (&self->text, g_free);
  g_clear_pointer (&self->note, g_free);
}

MonitorText
monitor_describe_name (const char *name)
{
  return (MonitorText){ g_strdup (name), strlen (name) > LONG_NAME ? g_strdup (name) : NULL };
}

char *
monitor_format_count (guint64 count)
{
  return g_strdup_printf ("%'" G_GUINT64_FORMAT, count);
}

char *
monitor_format_counted (guint64 count, const char *one, const char *many)
{
  return g_strdup_printf ("%'" G_GUINT64_FORMAT " %s", count, count == 1 ? one : many);
}

char *
monitor_format_end_time (const MonitorRecord *record)
{
  char *text =
      pq_format_time ((gint64) (record->result->start_ns + record->result->wall_ns), "%H:%M:%S.%f");

  text[strlen ("00:00:00.000")] = '\0';
  return text;
}

static void G_GNUC_PRINTF (2, 3) add_note (MonitorText *self, const char *format, ...)
{
  g_autofree char *before = self->note;
  g_autofree char *sentence = NULL;
  va_list args;

  va_start (args, format);
  sentence = g_strdup_vprintf (format, args);
  va_end (args);
  self->note = before != NULL ? g_strjoin (" ", before, sentence, NULL) : g_strdup (sentence);
}

static const char *
explain_absence (PerfEventStatus status, const MonitorMetric *metric)
{
  if (metric->kind == PQ_FIELD_METRIC)
    return "No value: an event that this metric needs is partial or has no number, or its "
           "divisor was zero.";

  switch ((int) status)
    {
    case PERF_EVENT_STATUS_UNSUPPORTED:
      return "Unsupported.";
    case PERF_EVENT_STATUS_DENIED:
      return "Denied.";
    case PERF_EVENT_STATUS_NO_DESCRIPTORS:
      return "The application was short of file descriptors.";
    default:
      return "Not counted: the event never ran during the query. Try counting fewer events.";
    }
}

static MonitorText
describe_absence (const char *explanation, const char *reason)
{
  MonitorText text = { g_strdup ("—"), g_strdup (explanation), "missing" };

  if (reason != NULL)
    add_note (&text, "%s", reason);
  return text;
}

static MonitorText
describe_number (double number, const MonitorMetric *metric, PerfEventStatus status)
{
  return (MonitorText){
    .text = pq_format_value (number, metric->unit, status),
    .style = status != PERF_EVENT_STATUS_COUNTED ? perf_event_status_to_string (status) : NULL,
  };
}

static void
explain_flags (MonitorText *text, PerfEventFlags flags)
{
  if (flags & PERF_EVENT_FLAGS_USER_ONLY)
    add_note (text, "User mode only: work in the kernel is left out.");
  if (flags & PERF_EVENT_FLAGS_MACHINE_WIDE)
    add_note (text, "Counted for the whole machine while the query was open.");
  if (flags & PERF_EVENT_FLAGS_STAND_IN)
    add_note (text, "Taken from getrusage or the thread’s CPU clock, in place of perf.");
}

static MonitorText
describe_unlisted (void)
{
  return describe_absence ("The event list did not provide this at the time.", NULL);
}

MonitorText
monitor_describe_value (const PqValue *value, const MonitorMetric *metric, const char *reason)
{
  MonitorText text;

  if (!pq_status_has_number (value->status))
    return describe_absence (explain_absence (value->status, metric), reason);

  text = describe_number ((double) value->number, metric, value->status);
  if (value->status == PERF_EVENT_STATUS_PARTIAL)
    add_note (&text, "Partial: a thread or a child lacked this event, so the number is too low.");
  else if (value->status == PERF_EVENT_STATUS_SCALED && metric->kind == PQ_FIELD_METRIC)
    add_note (&text, "Estimated: worked out from scaled values.");
  else if (value->status == PERF_EVENT_STATUS_SCALED && value->coverage < 1)
    add_note (&text, "Estimated: the event shared a counter, and ran for %.3g%% of the time.",
              value->coverage * 100.0);
  else if (value->status == PERF_EVENT_STATUS_SCALED)
    add_note (&text, "Estimated: the event shared a counter.");
  explain_flags (&text, value->flags);
  return text;
}

MonitorText
monitor_describe_record (const MonitorRecord *record,
                         const PqValues *values,
                         const MonitorMetric *metric,
                         const char *reason)
{
  PqValue value = monitor_record_get (record, values, metric);

  if (!monitor_record_has (record, metric))
    return describe_unlisted ();
  return monitor_describe_value (&value, metric, reason);
}

static void
note_share (MonitorText *text, guint64 part, const MonitorSeries *series, const char *what)
{
  if (part > 0)
    add_note (text, "%s: %'" G_GUINT64_FORMAT " of %'" G_GUINT64_FORMAT " results.", what, part,
              series->sums.total.count + series->n_missing);
}

MonitorText
monitor_describe_stat (const MonitorSeries *series,
                       MonitorStat stat,
                       const MonitorMetric *metric,
                       const char *reason)
{
  double number = monitor_series_get (series, stat);
  gboolean needs_all =
      stat == MONITOR_STAT_SUM || stat == MONITOR_STAT_SELF_SUM || stat == MONITOR_STAT_MAX;
  PerfEventStatus status = PERF_EVENT_STATUS_COUNTED;
  MonitorText text;

  if (series == NULL)
    return describe_unlisted ();
  if (series->sums.total.count == 0)
    return describe_absence (explain_absence (series->sums.missing, metric), reason);
  if (isnan (number) && (series->sums.flags & PERF_EVENT_FLAGS_MACHINE_WIDE))
    return describe_absence ("Counts of the whole machine cannot be added across queries.", NULL);
  if (isnan (number))
    return describe_absence ("Only its children had a number.", NULL);

  if (series->sums.n_partial > 0 || (needs_all && series->n_missing > 0))
    status = PERF_EVENT_STATUS_PARTIAL;
  else if (series->sums.n_scaled > 0)
    status = PERF_EVENT_STATUS_SCALED;

  text = describe_number (number, metric, status);
  note_share (&text, series->sums.n_scaled, series, "Estimated");
  note_share (&text, series->sums.n_partial, series, "Partial, and so too low");
  note_share (&text, series->n_missing, series, "Left out for lack of a number");
  explain_flags (&text, series->sums.flags);
  return text;
}
