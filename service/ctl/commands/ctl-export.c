/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-clickhouse.h"
#include "ctl-commands.h"
#include "ctl-follow.h"
#include "ctl-formats.h"
#include "ctl-output.h"
#include "ctl-prometheus.h"
#include "pq-result-json.h"

typedef enum
{
  TO_JSONL = 1 << 0,
  TO_CSV = 1 << 1,
  TO_TRACE = 1 << 2,
  TO_CLICKHOUSE = 1 << 3,
  TO_PROMETHEUS = 1 << 4,
  TO_FILE = TO_JSONL | TO_CSV | TO_TRACE,
} Destination;

typedef struct
{
  const CtlOptions *options;
  Destination destination;

  /* (owned) (nullable) as typed */
  char *log;
  char *format;
  char *prometheus;
  char *max_series;
  CtlClickhouseTarget clickhouse;
  gboolean follow;
  gboolean from_start;

  /* How far --follow has come. */
  char *log_id; /* (owned) (nullable) */
  gint64 next_id;
} Export;

static void
export_clear (Export *self)
{
  g_free (self->log);
  g_free (self->format);
  g_free (self->prometheus);
  g_free (self->max_series);
  ctl_clickhouse_target_clear (&self->clickhouse);
  g_free (self->log_id);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Export, export_clear)

static void
write_jsonl (Export *self, PqLogFile *file, PqCursor *cursor)
{
  g_autoptr (GString) line = g_string_new (NULL);
  const PqResult *result;

  if (g_strcmp0 (self->log_id, file->log_id) != 0)
    {
      g_free (self->log_id);
      self->log_id = g_strdup (file->log_id);
      self->next_id = 0;
    }

  pq_cursor_seek (cursor, self->next_id, file->last_id);
  while (ctl_output_check (NULL) && (result = pq_cursor_next (cursor)) != NULL)
    {
      ctl_print_json (pq_json_assign_result (line, result));
      self->next_id = result->row + 1;
    }
  if (pq_cursor_check (cursor, NULL))
    self->next_id = file->last_id + 1;
}

static gboolean
write_round (PqLogFile *file, gpointer user_data, GError **error)
{
  Export *self = user_data;
  g_autoptr (PqCursor) cursor = pq_cursor_new (file, &self->options->filter, FALSE, error);

  if (cursor == NULL)
    return FALSE;

  if (self->log_id == NULL)
    ctl_log_file_report_removed (file, &self->options->filter);
  if (self->destination == TO_JSONL)
    write_jsonl (self, file, cursor);
  else if (!(self->destination == TO_CSV ? ctl_write_csv : ctl_write_trace) (cursor, file->last_id,
                                                                             error))
    return FALSE;

  ctl_cursor_report_removed (cursor, "exported");
  return pq_cursor_check (cursor, error);
}

static gboolean
choose_destination (Export *self, GError **error)
{
  const char *format = self->format != NULL ? g_strstrip (self->format) : "jsonl";

  if ((self->format != NULL) + (self->clickhouse.url != NULL) + (self->prometheus != NULL) > 1)
    return ctl_usage_error (error, "Give only one of --format, --clickhouse and --prometheus.");

  if (self->clickhouse.url != NULL)
    self->destination = TO_CLICKHOUSE;
  else if (self->prometheus != NULL)
    self->destination = TO_PROMETHEUS;
  else if (g_ascii_strcasecmp (format, "jsonl") == 0)
    self->destination = TO_JSONL;
  else if (g_ascii_strcasecmp (format, "csv") == 0)
    self->destination = TO_CSV;
  else if (g_ascii_strcasecmp (format, "trace") == 0)
    self->destination = TO_TRACE;
  else
    return ctl_usage_error (error, "Unknown format “%s”. Choose jsonl, csv or trace.", format);
  return TRUE;
}

static gboolean
check_options (const Export *self, GError **error)
{
  const PqFilter *filter = &self->options->filter;
  const CtlClickhouseTarget *target = &self->clickhouse;
  const struct
  {
    gboolean is_given;
    Destination fits;
    const char *message;
  } rules[] = {
    { self->options->arguments[0] != NULL, 0,
      "export takes no arguments. It writes to standard output, or to --clickhouse URL." },
    { target->table != NULL || target->user != NULL || target->password_file != NULL ||
          self->from_start,
      TO_CLICKHOUSE, "--table, --user, --password-file and --from-start go with --clickhouse." },
    { self->max_series != NULL, TO_PROMETHEUS, "--max-series goes with --prometheus." },
    { self->follow, TO_JSONL | TO_CLICKHOUSE,
      "--follow goes with --format=jsonl or --clickhouse." },
    { self->options->json, TO_JSONL, "--json is the same as --format=jsonl." },
    { self->log != NULL || filter->conditions->len > 0, TO_FILE | TO_CLICKHOUSE,
      "--prometheus serves the statistics, so it takes no --log, --where or --slower-than." },
    { filter->since_ns != 0 || filter->until_ns != G_MAXINT64, TO_FILE,
      "--since and --until go with --format." },
    { filter->n_labels > 0, self->follow ? 0 : TO_FILE,
      "--label goes with --format, and not with --follow: a child is logged before the parent that "
      "has the label." },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rules); i++)
    if (rules[i].is_given && !(rules[i].fits & self->destination))
      return ctl_usage_error (error, "%s", rules[i].message);
  return TRUE;
}

/* “Unknown option” would quote the password. */
static gboolean
refuse_password (const char *option, const char *value, gpointer data, GError **error)
{
  return ctl_usage_error (error, "Every user can see a command line, so there is no --password. "
                                 "Use --password-file or CLICKHOUSE_PASSWORD.");
}

gboolean
ctl_command_export (CtlOptions *options, GError **error)
{
  g_auto (Export) self = { options };
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_FILENAME, &self.format,
      "Write the log to standard output; by default as jsonl", "jsonl|csv|trace" },
    { "follow", 'f', 0, G_OPTION_ARG_NONE, &self.follow, "Go on with new rows as they come" },
    { "clickhouse", 0, 0, G_OPTION_ARG_FILENAME, &self.clickhouse.url,
      "Send the rows not yet sent to this server", "URL" },
    { "table", 0, 0, G_OPTION_ARG_FILENAME, &self.clickhouse.table,
      "Into this table, not perfq_query_log", "[DATABASE.]NAME" },
    { "user", 0, 0, G_OPTION_ARG_FILENAME, &self.clickhouse.user,
      "As this user, not $CLICKHOUSE_USER", "NAME" },
    { "password-file", 0, 0, G_OPTION_ARG_FILENAME, &self.clickhouse.password_file,
      "With the password in this file, not $CLICKHOUSE_PASSWORD", "FILE" },
    { "password", 0, G_OPTION_FLAG_HIDDEN | G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
      refuse_password },
    { "from-start", 0, 0, G_OPTION_ARG_NONE, &self.from_start, "Send the whole log again" },
    { "prometheus", 0, 0, G_OPTION_ARG_FILENAME, &self.prometheus,
      "Serve the statistics at /metrics", "ADDRESS:PORT" },
    { "max-series", 0, 0, G_OPTION_ARG_FILENAME, &self.max_series,
      "Serve at most N series by query name", "N" },
    CTL_LOG_OPTION (&self.log),
    G_OPTION_ENTRY_NULL,
  };

  /* Arguments are refused here, and unquoted, since one may be a URL with a password. */
  if (!ctl_options_parse (
          options, CTL_OPTIONS_LOG | CTL_OPTIONS_LABEL | CTL_OPTIONS_JSON | CTL_OPTIONS_ARGUMENTS,
          entries, error) ||
      !choose_destination (&self, error) || !check_options (&self, error))
    return FALSE;

  if (self.destination == TO_PROMETHEUS)
    return ctl_prometheus_serve (options, self.prometheus, self.max_series, error);
  if (self.destination == TO_CLICKHOUSE)
    return ctl_clickhouse_export (options, self.log, &self.clickhouse, self.follow, self.from_start,
                                  error);
  ctl_output_watch_reader ();
  return ctl_follow_log (options, self.log, self.follow, write_round, &self, error);
}
