/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sqlite-table-private.h"

enum
{
  LOG_ID,
  LOG_PARENT_ID,
  LOG_NAME,
  LOG_START_NS,
  LOG_WALL_NS,
  LOG_SAMPLE_EVERY,
  LOG_EVENTS,
  LOG_STATUS,
  LOG_FLAGS,
  LOG_METRICS,
  LOG_APPROXIMATE,
};

enum
{
  EVENTS_NAME,
  EVENTS_KIND,
  EVENTS_UNIT,
  EVENTS_SCALE,
  EVENTS_DESCRIPTION,
  EVENTS_STATUS,
  EVENTS_REASON,
};

static void
return_text (sqlite3_context *context, const char *text)
{
  sqlite3_result_text (context, text, -1, SQLITE_TRANSIENT);
}

static void
append_separator (sqlite3_str *json)
{
  char last = sqlite3_str_value (json) != NULL
                  ? sqlite3_str_value (json)[sqlite3_str_length (json) - 1]
                  : '{';

  if (last != '{' && last != '[')
    sqlite3_str_appendchar (json, 1, ',');
}

static void
append_key (sqlite3_str *json, const char *key)
{
  append_separator (json);
  sqlite3_str_appendchar (json, 1, '"');
  for (const char *p = key; *p != '\0'; p++)
    sqlite3_str_appendf (json, *p == '"' || *p == '\\' || g_ascii_iscntrl (*p) ? "\\u%04x" : "%c",
                         *p);
  sqlite3_str_appendall (json, "\":");
}

static void
append_flags (sqlite3_str *json, PerfEventFlags flags)
{
  g_autoptr (GFlagsClass) class = g_type_class_ref (PERF_TYPE_EVENT_FLAGS);

  sqlite3_str_appendchar (json, 1, '[');
  for (guint i = 0; i < class->n_values; i++)
    {
      if (flags & class->values[i].value)
        {
          append_separator (json);
          sqlite3_str_appendf (json, "\"%s\"", class->values[i].value_nick);
        }
    }
  sqlite3_str_appendchar (json, 1, ']');
}

static void
append_events (sqlite3_str *json, PerfResult *result, int column)
{
  for (guint i = 0; i < perf_result_get_n_events (result); i++)
    {
      const char *name = perf_event_info_get_name (perf_result_get_event (result, i));
      g_autoptr (PerfEventValue) value = perf_result_dup_event_value (result, name);
      guint64 count;

      if (column == LOG_EVENTS && perf_event_value_get_value (value, &count))
        {
          append_key (json, name);
          sqlite3_str_appendf (json, "%llu", (sqlite3_uint64) count);
        }
      else if (column == LOG_STATUS)
        {
          append_key (json, name);
          sqlite3_str_appendf (json, "\"%s\"",
                               perf_event_status_to_string (perf_event_value_get_status (value)));
        }
      else if (column == LOG_FLAGS && perf_event_value_get_flags (value) != PERF_EVENT_FLAGS_NONE)
        {
          append_key (json, name);
          append_flags (json, perf_event_value_get_flags (value));
        }
    }
}

static void
append_metrics (sqlite3_str *json, PerfResult *result)
{
  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      double value;

      if (perf_result_get_metric (result, *metric, &value))
        {
          append_key (json, *metric);
          sqlite3_str_appendf (json, "%!.6g", value);
        }
    }
}

static void
return_json (sqlite3_context *context, PerfResult *result, int column)
{
  sqlite3_str *json = sqlite3_str_new (NULL);
  char *text;

  sqlite3_str_appendchar (json, 1, '{');
  if (column == LOG_METRICS)
    append_metrics (json, result);
  else
    append_events (json, result, column);
  sqlite3_str_appendchar (json, 1, '}');

  text = sqlite3_str_finish (json);
  if (text != NULL)
    sqlite3_result_text (context, text, -1, sqlite3_free);
  else
    sqlite3_result_error_nomem (context);
}

static GPtrArray *
dup_log_rows (PerfSqliteTracer *tracer, GError **error)
{
  return perf_sqlite_tracer_dup_results (tracer);
}

static void
get_log_column (gpointer result, int column, sqlite3_context *context)
{
  switch (column)
    {
    case LOG_ID:
      sqlite3_result_int64 (context, (sqlite3_int64) perf_result_get_id (result));
      break;
    case LOG_PARENT_ID:
      if (perf_result_get_parent_id (result) != 0)
        sqlite3_result_int64 (context, (sqlite3_int64) perf_result_get_parent_id (result));
      break;
    case LOG_NAME:
      return_text (context, perf_result_get_name (result));
      break;
    case LOG_START_NS:
      sqlite3_result_int64 (context, (sqlite3_int64) perf_result_get_start_ns (result));
      break;
    case LOG_WALL_NS:
      sqlite3_result_int64 (context, (sqlite3_int64) perf_result_get_wall_ns (result));
      break;
    case LOG_SAMPLE_EVERY:
      sqlite3_result_int64 (context, perf_result_get_sample_every (result));
      break;
    case LOG_APPROXIMATE:
      return_text (context, perf_result_get_label (result, PERF_SQLITE_APPROXIMATE));
      break;
    default:
      return_json (context, result, column);
    }
}

static GPtrArray *
dup_event_rows (PerfSqliteTracer *tracer, GError **error)
{
  return perfq_probe_events (NULL, error);
}

static void
get_event_column (gpointer value, int column, sqlite3_context *context)
{
  g_autoptr (GEnumClass) kinds = g_type_class_ref (PERF_TYPE_EVENT_KIND);
  PerfEventInfo *event = perf_event_value_get_event (value);

  switch (column)
    {
    case EVENTS_NAME:
      return_text (context, perf_event_info_get_name (event));
      break;
    case EVENTS_KIND:
      return_text (context,
                   g_enum_get_value (kinds, (int) perf_event_info_get_kind (event))->value_nick);
      break;
    case EVENTS_UNIT:
      return_text (context, perf_event_info_get_unit (event));
      break;
    case EVENTS_SCALE:
      sqlite3_result_double (context, perf_event_info_get_scale (event));
      break;
    case EVENTS_DESCRIPTION:
      return_text (context, perf_event_info_get_description (event));
      break;
    case EVENTS_STATUS:
      return_text (context, perf_event_status_to_string (perf_event_value_get_status (value)));
      break;
    default:
      return_text (context, perf_event_value_get_reason (value));
    }
}

static const PerfSqliteTable query_log = {
  "perfq_query_log",
  "CREATE TABLE x (query_id INTEGER, parent_query_id INTEGER, name TEXT, start_ns INTEGER, "
  "wall_ns INTEGER, sample_every INTEGER, events TEXT, status TEXT, flags TEXT, metrics TEXT, "
  "approximate TEXT)",
  dup_log_rows,
  get_log_column,
};

static const PerfSqliteTable events = {
  "perfq_events",
  "CREATE TABLE x (name TEXT, kind TEXT, unit TEXT, scale REAL, description TEXT, status TEXT, "
  "reason TEXT)",
  dup_event_rows,
  get_event_column,
};

int
perf_sqlite_add_tables (PerfSqliteTracer *tracer)
{
  int status = perf_sqlite_table_add (&query_log, tracer);

  return status == SQLITE_OK ? perf_sqlite_table_add (&events, tracer) : status;
}
