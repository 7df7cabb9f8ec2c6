/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sql-token-private.h"
#include "perf-sqlite-private.h"

/* SQLite lets a CHECK constraint call a direct-only function unless it is deterministic too. */
#define DIRECT_FLAGS (SQLITE_UTF8 | SQLITE_DIRECTONLY | SQLITE_DETERMINISTIC)

typedef struct
{
  const char *name;
  void (*get) (PerfEventsCounters *counters, sqlite3_context *context);
  gboolean (*set) (PerfEventsCounters *counters, const char *text, GError **error);
} Setting;

static void
get_enabled (PerfEventsCounters *counters, sqlite3_context *context)
{
  sqlite3_result_int (context, perf_events_counters_get_enabled (counters));
}

static gboolean
set_enabled (PerfEventsCounters *counters, const char *text, GError **error)
{
  static const char *const words[] = { "0", "1", "false", "true", "off", "on", "no", "yes" };

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    {
      if (g_ascii_strcasecmp (text, words[i]) == 0)
        {
          perf_events_counters_set_enabled (counters, i % 2 == 1);
          return TRUE;
        }
    }

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, "“%s” is neither 0 nor 1", text);
  return FALSE;
}

static void
get_list (PerfEventsCounters *counters, sqlite3_context *context)
{
  sqlite3_result_text (context, perf_events_counters_dup_event_list (counters), -1, g_free);
}

static void
get_sample_every (PerfEventsCounters *counters, sqlite3_context *context)
{
  sqlite3_result_int64 (context, perf_events_counters_get_sample_every (counters));
}

static gboolean
set_sample_every (PerfEventsCounters *counters, const char *text, GError **error)
{
  guint64 number;

  if (!g_ascii_string_to_unsigned (text, 10, 1, G_MAXUINT, &number, error))
    return FALSE;

  perf_events_counters_set_sample_every (counters, (guint) number);
  return TRUE;
}

static const Setting settings[] = {
  { "metrics_perf_events_enabled", get_enabled, set_enabled },
  { "metrics_perf_events_list", get_list, perf_events_counters_set_event_list },
  { "metrics_perf_events_sample_every", get_sample_every, set_sample_every },
};

static void fail_call (sqlite3_context *context, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
fail_call (sqlite3_context *context, const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  sqlite3_result_error (context, message, -1);
}

/* NULL for SQL's NULL. */
static char *
dup_stripped (sqlite3_value *value)
{
  char *text = g_strdup ((const char *) sqlite3_value_text (value));

  return text != NULL ? g_strstrip (text) : NULL;
}

static const Setting *
find_setting (sqlite3_context *context, sqlite3_value *value)
{
  g_autofree char *name = dup_stripped (value);

  for (gsize i = 0; name != NULL && i < G_N_ELEMENTS (settings); i++)
    if (g_ascii_strcasecmp (name, settings[i].name) == 0)
      return &settings[i];

  fail_call (context, "Unknown setting “%s”. The settings are %s, %s and %s.",
             name != NULL ? name : "NULL", settings[0].name, settings[1].name, settings[2].name);
  return NULL;
}

static gboolean
has_call (const char *sql, const char *function)
{
  PerfSqlToken token = perf_sql_token_scan (sql);

  while (token.kind != PERF_SQL_TOKEN_END)
    {
      PerfSqlToken next = perf_sql_token_scan (token.end);

      if (perf_sql_token_is_name (&token) && perf_sql_token_is_symbol (&next, '('))
        {
          g_autofree char *name = perf_sql_token_dup_name (&token);

          if (g_ascii_strcasecmp (name, function) == 0)
            return TRUE;
        }
      token = next;
    }

  return FALSE;
}

/* SQLITE_DIRECTONLY does not hold for temporary views and triggers, so look for the call in the
 * text of the running statements too. */
static gboolean
check_called_directly (sqlite3_context *context, const char *function)
{
  sqlite3 *db = sqlite3_context_db_handle (context);

  for (sqlite3_stmt *stmt = NULL; (stmt = sqlite3_next_stmt (db, stmt)) != NULL;)
    {
      const char *sql = sqlite3_sql (stmt);

      if (sqlite3_stmt_busy (stmt) && sql != NULL && has_call (sql, function))
        return TRUE;
    }

  fail_call (context, "unsafe use of %s()", function);
  return FALSE;
}

static void
call_get (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  const Setting *setting = find_setting (context, argv[0]);

  if (setting != NULL)
    setting->get (perf_events_counters_get_default (), context);
}

static void
call_set (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  PerfEventsCounters *counters = perf_events_counters_get_default ();
  const Setting *setting = find_setting (context, argv[0]);
  g_autofree char *text = dup_stripped (argv[1]);
  g_autoptr (GError) error = NULL;

  if (setting == NULL || !check_called_directly (context, "perfq_set"))
    return;

  if (text == NULL)
    fail_call (context, "%s cannot be NULL", setting->name);
  else if (!setting->set (counters, text, &error))
    fail_call (context, "%s: %s", setting->name, error->message);
  else
    setting->get (counters, context);
}

static void
call_connect (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  g_autofree char *app_name = argc > 0 ? dup_stripped (argv[0]) : NULL;
  g_autofree char *bus = argc > 1 ? dup_stripped (argv[1]) : NULL;
  const char *default_bus = g_getenv ("PERFQ_BUS");

  if (!check_called_directly (context, "perfq_connect"))
    return;

  /* That was how the host asked for no connection until now. */
  if (bus == NULL && default_bus != NULL && g_ascii_strcasecmp (default_bus, "none") == 0)
    bus = g_strdup ("session");

  sqlite3_result_int (context, perf_sqlite_connect_service (bus, app_name));
}

int
perf_sqlite_add_functions (sqlite3 *db)
{
  int status =
      sqlite3_create_function (db, "perfq_set", 2, DIRECT_FLAGS, NULL, call_set, NULL, NULL);

  if (status == SQLITE_OK)
    status = sqlite3_create_function (db, "perfq_get", 1, SQLITE_UTF8, NULL, call_get, NULL, NULL);

  for (int argc = 0; argc <= 2 && status == SQLITE_OK; argc++)
    status = sqlite3_create_function (db, "perfq_connect", argc, DIRECT_FLAGS, NULL, call_connect,
                                      NULL, NULL);

  return status;
}
