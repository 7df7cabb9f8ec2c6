/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-text.h"

#include "pq-format.h"
#include "pq-text.h"

#include <math.h>

/* Shorter names fit the narrowest column. */
#define LONG_NAME 10
#define LONG_COLUMN_LIST 30

void
monitor_text_clear (MonitorText *self)
{
  g_clear_pointer (&self->text, g_free);
  g_clear_pointer (&self->note, g_free);
}

/* The statement's own FROM, and not that of a subquery or a quoted name; or NULL. */
static const char *
find_from (const char *sql)
{
  char quote = '\0';
  int depth = 0;

  for (; *sql != '\0'; sql++)
    if (quote != '\0' && *sql == quote)
      quote = '\0';
    else if (quote != '\0')
      continue;
    else if (strchr ("\"'`", *sql) != NULL)
      quote = *sql;
    else if (*sql == '(' || *sql == ')')
      depth += *sql == '(' ? 1 : -1;
    else if (depth == 0 && g_ascii_strncasecmp (sql, " FROM ", strlen (" FROM ")) == 0)
      return sql;
  return NULL;
}

MonitorText
monitor_describe_name (const char *name)
{
  const int length = strlen ("SELECT ");
  g_autofree char *plain = pq_text_plain (name);
  const char *from = g_ascii_strncasecmp (plain, "SELECT ", length) == 0 ? find_from (plain) : NULL;
  MonitorText text = { NULL, strlen (plain) > LONG_NAME ? g_strdup (plain) : NULL };

  if (from != NULL && from - plain > length + LONG_COLUMN_LIST)
    text.text = g_strdup_printf ("%.*s…%s", length, plain, from);
  else
    text.text = g_steal_pointer (&plain);
  return text;
}

MonitorText
monitor_describe_key (const PqRow *key)
{
  g_autofree char *name = pq_row_format_name (key);

  if (key->overflow)
    return (MonitorText){
      g_steal_pointer (&name),
      g_strdup ("The queries whose names came after the service’s limit on names."), "missing"
    };
  return monitor_describe_name (name);
}

char *
monitor_format_period (gint64 since_ns, gint64 until_ns)
{
  g_autofree char *since = pq_format_time (since_ns, "%F %R");
  g_autofree char *until = pq_format_time (until_ns, "%F %R");
  gsize n_shared = strlen ("2026-03-01 ");

  return g_strdup_printf ("%s to %s", since,
                          until + (strncmp (since, until, n_shared) == 0 ? n_shared : 0));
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
explain_absence (PerfEventStatus status, const PqField *field)
{
  if (field->kind == PQ_FIELD_METRIC)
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
describe_number (double number, const PqField *field, PerfEventStatus status)
{
  g_autofree char *unit = pq_text_plain (field->unit);

  return (MonitorText){
    .text = pq_format_value (number, unit, status),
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
monitor_describe_value (const PqValue *value, const PqField *field, const char *reason)
{
  MonitorText text;

  if (!pq_status_has_number (value->status))
    return describe_absence (explain_absence (value->status, field), reason);

  text = describe_number ((double) value->number, field, value->status);
  if (value->status == PERF_EVENT_STATUS_PARTIAL)
    add_note (&text, "Partial: a thread or a child lacked this event, so the number is too low.");
  else if (value->status == PERF_EVENT_STATUS_SCALED && field->kind == PQ_FIELD_METRIC)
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
  const MonitorSchema *schema = record->schema;
  PqField field = metric->field;

  if (!monitor_record_has (record, metric))
    return describe_unlisted ();

  /* Two applications may each declare an event of one name. */
  if (field.kind == PQ_FIELD_EVENT)
    field.unit = schema->events->events[schema->slots[schema->slot_of[metric->index]].event].unit;
  return monitor_describe_value (&value, &field, reason);
}

static void
note_share (MonitorText *text, guint64 part, guint64 whole, const char *what)
{
  if (part > 0)
    add_note (text, "%s: %'" G_GUINT64_FORMAT " of %'" G_GUINT64_FORMAT " results.", what, part,
              whole);
}

char *
monitor_explain_sums (const PqRowEvent *sums, guint64 n_results)
{
  MonitorText text = { NULL };

  note_share (&text, sums->n_scaled, n_results, "Estimated");
  note_share (&text, sums->n_partial, n_results, "Partial, and so too low");
  note_share (&text, n_results - MIN (sums->total.count, n_results), n_results,
              "Left out for lack of a number");
  explain_flags (&text, sums->flags);
  return text.note;
}

static MonitorText
describe_row_event (const PqRow *row, PqField field, PqAggregate aggregate, gboolean use_self)
{
  const PqRowEvent *event = pq_row_find_event (row, field.name);
  PqValue value = pq_row_get (row, &field, aggregate, use_self);
  MonitorText text;

  if (event == NULL || (event->total.count == 0 && event->missing == 0))
    return describe_unlisted ();
  if (event->total.count == 0)
    return describe_absence (explain_absence (event->missing, &field), NULL);
  if (isnan (value.number) && aggregate == PQ_AGGREGATE_MAX)
    return describe_absence ("These sums have no maximum.", NULL);
  if (isnan (value.number) && (event->flags & PERF_EVENT_FLAGS_MACHINE_WIDE))
    return describe_absence ("Counts of the whole machine cannot be added across queries.", NULL);
  if (isnan (value.number))
    return describe_absence ("Only its children had a number.", NULL);

  field.unit = event->unit;
  text = describe_number ((double) value.number, &field, value.status);
  text.note = monitor_explain_sums (event, row->count);
  return text;
}

MonitorText
monitor_describe_row (const PqRow *row,
                      const PqField *field,
                      PqAggregate aggregate,
                      gboolean use_self)
{
  PqValue value;
  MonitorText text;

  if (field->kind == PQ_FIELD_EVENT)
    return describe_row_event (row, *field, aggregate, use_self);

  value = pq_row_get (row, field, aggregate, use_self);
  if (field->kind != PQ_FIELD_METRIC && isnan (value.number))
    return describe_absence ("Only the service’s whole statistics have this.", NULL);
  if (field->kind == PQ_FIELD_COUNT)
    text = (MonitorText){ monitor_format_count (row->count) };
  else
    text = monitor_describe_value (&value, field, NULL);

  if ((field->kind == PQ_FIELD_COUNT || field->kind == PQ_FIELD_SUM) &&
      row->estimated_count != row->count)
    add_note (&text, "Of the sampled queries, which stand for about %'" G_GUINT64_FORMAT ".",
              row->estimated_count);
  return text;
}
