/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "demo-print.h"

#include <errno.h>
#include <stdio.h>

#include "pq-format.h"
#include "pq-text.h"

/* The rows are only there to show that the statement did what was meant. */
#define MAX_ROWS 10
#define MAX_CELL_BYTES 200
#define MAX_NAME_WIDTH 1000

/* Fits every name of the default list, so that most tables line up with each other. */
#define MIN_NAME_COLUMN 18

static void
append_plain (GString *output, const char *text)
{
  g_autofree char *plain = pq_text_plain (text);

  g_string_append (output, plain);
}

static void
append_cell (GString *output, sqlite3_stmt *stmt, int column)
{
  int type = sqlite3_column_type (stmt, column);
  int size = sqlite3_column_bytes (stmt, column);

  if (type == SQLITE_NULL)
    g_string_append (output, "NULL");
  else if (type == SQLITE_BLOB || size > MAX_CELL_BYTES)
    g_string_append_printf (output, "(%s of %d bytes)", type == SQLITE_BLOB ? "blob" : "text",
                            size);
  else
    append_plain (output, (const char *) sqlite3_column_text (stmt, column));
}

void
demo_rows_add (DemoRows *self, sqlite3_stmt *stmt)
{
  if (++self->count > MAX_ROWS)
    return;

  if (self->text == NULL)
    self->text = g_string_new (NULL);

  for (int i = 0; i < sqlite3_column_count (stmt); i++)
    {
      g_string_append (self->text, i == 0 ? "  = " : " | ");
      append_cell (self->text, stmt, i);
    }
  g_string_append_c (self->text, '\n');
}

void
demo_rows_clear (DemoRows *self)
{
  if (self->text != NULL)
    g_string_free (g_steal_pointer (&self->text), TRUE);
}

/* SQL is often laid out over several lines, which a heading can do without. */
static void
append_name (GString *output, const char *name)
{
  g_autoptr (GString) line = g_string_new (NULL);
  g_autofree char *plain = NULL;
  g_autofree char *cut = NULL;

  for (const char *p = name; *p != '\0'; p++)
    {
      if (!g_ascii_isspace (*p))
        g_string_append_c (line, *p);
      else if (!g_ascii_isspace (p[1]))
        g_string_append_c (line, ' ');
    }

  plain = pq_text_plain (line->str);
  cut = pq_text_ellipsize (plain, MAX_NAME_WIDTH);
  g_string_append_printf (output, "%s\n", cut);
}

/* Takes value. */
static void
append_row (GString *output, int width, const char *name, char *value)
{
  g_string_append_printf (output, "  %-*s %*s", width, name,
                          (int) (14 + strlen (value) - pq_text_width (value)), value);
  g_free (value);
}

static void
append_event (GString *output, int width, PerfResult *result, PerfEventInfo *event)
{
  const char *name = perf_event_info_get_name (event);
  g_autoptr (PerfEventValue) value = perf_result_dup_event_value (result, name);
  PerfEventStatus status = perf_event_value_get_status (value);
  PerfEventFlags flags = perf_event_value_get_flags (value);
  guint64 count;

  if (!perf_event_value_get_value (value, &count))
    {
      append_row (output, width, name, g_strdup (perf_event_status_to_string (status)));
      g_string_append_c (output, '\n');
      return;
    }

  append_row (output, width, name,
              pq_format_value ((double) count * perf_event_info_get_scale (event),
                               perf_event_info_get_unit (event), status));

  if (status == PERF_EVENT_STATUS_SCALED)
    g_string_append_printf (output, "  scaled from %.0f%% of the time",
                            100 * perf_event_value_get_coverage (value));
  if (status == PERF_EVENT_STATUS_PARTIAL)
    g_string_append (output, "  partial");
  if (flags & PERF_EVENT_FLAGS_USER_ONLY)
    g_string_append (output, "  user mode only");
  if (flags & PERF_EVENT_FLAGS_MACHINE_WIDE)
    g_string_append (output, "  whole machine");
  if (flags & PERF_EVENT_FLAGS_STAND_IN)
    g_string_append (output, "  stand-in");
  g_string_append_c (output, '\n');
}

static void
append_table (GString *output, PerfResult *result)
{
  guint n_events = perf_result_get_n_events (result);
  int width = MIN_NAME_COLUMN;

  for (guint i = 0; i < n_events; i++)
    width =
        MAX (width, (int) strlen (perf_event_info_get_name (perf_result_get_event (result, i))));

  append_row (output, width, "wall time",
              pq_format_quantity ((double) perf_result_get_wall_ns (result), "ns"));
  g_string_append_c (output, '\n');

  for (guint i = 0; i < n_events; i++)
    append_event (output, width, result, perf_result_get_event (result, i));

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      double value;

      if (!perf_result_get_metric (result, *metric, &value))
        continue;

      append_row (output, width, *metric,
                  pq_format_quantity (value, perfq_metric_get_unit (*metric)));
      g_string_append_c (output, '\n');
    }
}

static void
explain_no_result (GString *output, PerfEventsCounters *counters)
{
  static int explained; /* (atomic) */

  if (perf_events_counters_get_enabled (counters))
    {
      g_string_append (output, "  not sampled\n");
      return;
    }

  g_string_append (output, "  counting is off\n");
  if (g_atomic_int_compare_and_exchange (&explained, FALSE, TRUE))
    g_printerr ("perfq-demo: Counting is off. Start with --metrics_perf_events_enabled, or switch "
                "it on now with 'perfqctl enable' or\n"
                "  busctl --user call org.perfq.Perfq1 /org/perfq/Perfq1 org.perfq.Perfq1.Control "
                "SetEnabled b true\n");
}

void
demo_format_query (GString *output,
                   PerfEventsCounters *counters,
                   const char *name,
                   const DemoRows *rows,
                   PerfResult *result)
{
  append_name (output, name);

  if (rows != NULL && rows->text != NULL)
    g_string_append (output, rows->text->str);
  if (rows != NULL && rows->count > MAX_ROWS)
    g_string_append_printf (output, "  = (%" G_GUINT64_FORMAT " rows in all)\n", rows->count);

  if (result != NULL)
    append_table (output, result);
  else
    explain_no_result (output, counters);

  g_string_append_c (output, '\n');
}

gboolean
demo_print (GString *output, GError **error)
{
  int code;

  if (fputs (output->str, stdout) != EOF && fflush (stdout) == 0)
    return TRUE;

  code = errno;
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), "Cannot write the output: %s",
               g_strerror (code));
  return FALSE;
}

void
demo_print_error (const GError *error)
{
  g_autofree char *plain = pq_text_plain (error->message);

  g_printerr ("perfq-demo: %s\n", plain);
}
