/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-formats.h"
#include "ctl-output.h"
#include "pq-format.h"
#include "pq-result-json.h"
#include "pq-text.h"

/* Two columns each, and older spreadsheets have 1,024. */
#define MAX_EVENTS 500

#define LINE_END "\r\n"

/* A spreadsheet that splits at semicolons or tabs alone finds our quotes in the middle of a cell,
 * where they protect nothing. So a cell can also begin after those, and after a line's end. */
static gboolean
ends_a_cell (const char *c)
{
  return *c == ';' || *c == '\t' || *c == '\n' || (*c == '\r' && c[1] != '\n');
}

/* Spreadsheets pass over leading space and empty quotes, and some take the full-width signs too. */
static gboolean
could_be_formula (const char *text)
{
  gunichar c;

  while ((c = g_utf8_get_char (text)) == '"' || g_unichar_isspace (c))
    text = g_utf8_next_char (text);
  return c != 0 && (g_utf8_strchr ("=+-@＝＋－＠", -1, c) != NULL || pq_char_is_unsafe (c));
}

static void
add_text (GString *line, const char *text)
{
  g_autofree char *shown =
      ctl_output_get_size (NULL, NULL) ? pq_text_plain (text) : g_utf8_make_valid (text, -1);

  g_string_append (line, ",\"");
  for (const char *c = shown; *c != '\0'; c++)
    {
      /* A text's own apostrophe gets one too, so that a program can always take the first one off.
       */
      if ((c == shown || ends_a_cell (c - 1)) && (*c == '\'' || could_be_formula (c)))
        g_string_append_c (line, '\'');
      if (*c == '"')
        g_string_append_c (line, '"');
      g_string_append_c (line, *c);
    }
  g_string_append_c (line, '"');
}

static void
add_count (GString *line, gboolean has_number, guint64 count)
{
  g_string_append_c (line, ',');
  if (has_number)
    pq_json_append_digits (line, count);
}

static void
add_time (GString *line, gint64 time_ns)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_utc (time_ns / 1000000000);

  g_string_append_printf (line, ",%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", g_date_time_get_year (time),
                          g_date_time_get_month (time), g_date_time_get_day_of_month (time),
                          g_date_time_get_hour (time), g_date_time_get_minute (time),
                          g_date_time_get_second (time), (int) (time_ns / 1000 % 1000000));
}

/* "cycles: scaled 0.25 user-only; instructions: denied", of what is not plainly counted. */
static void
describe_statuses (GString *text, const PqResult *result)
{
  for (guint i = 0; i < result->schema->n_events; i++)
    {
      PqValue value = pq_result_get_event (result, &result->total, i);
      g_auto (GStrv) flags = value.flags != 0 ? pq_flags_to_strv (value.flags) : NULL;
      char digits[G_ASCII_DTOSTR_BUF_SIZE];

      if (value.status == PERF_EVENT_STATUS_COUNTED && flags == NULL)
        continue;
      g_string_append (text, text->len > 0 ? "; " : "");
      g_string_append_printf (text, "%s: %s", result->schema->events[i].name,
                              perf_event_status_to_string (value.status));
      if (value.coverage < 1)
        g_string_append_printf (text, " %s",
                                g_ascii_formatd (digits, sizeof digits, "%.6g", value.coverage));
      for (guint f = 0; flags != NULL && flags[f] != NULL; f++)
        g_string_append (g_string_append_c (text, ' '), flags[f]);
    }
}

static void
write_row (GString *line, GString *scratch, const PqResult *result, GPtrArray *events)
{
  pq_json_append_digits (g_string_truncate (line, 0), (guint64) result->row);
  add_time (line, (gint64) result->start_ns);
  add_count (line, TRUE, result->start_ns);
  add_count (line, TRUE, result->wall_ns);
  add_text (line, result->app);
  add_count (line, TRUE, result->pid);
  add_count (line, TRUE, result->uid);
  add_text (line, result->name);
  add_count (line, TRUE, result->id);
  add_count (line, result->parent_id != 0, result->parent_id);
  add_count (line, TRUE, result->sample_every);
  describe_statuses (g_string_truncate (scratch, 0), result);
  add_text (line, scratch->str);
  pq_json_add_labels (g_string_truncate (scratch, 0), NULL, result);
  add_text (line, scratch->str);

  for (guint column = 0; column < events->len; column++)
    {
      int i = pq_schema_find (result->schema, events->pdata[column]);

      add_count (line, i >= 0 && pq_values_have (&result->total, i),
                 result->total.values[MAX (i, 0)]);
      add_count (line, i >= 0 && pq_values_have (&result->self, i),
                 result->self.values[MAX (i, 0)]);
    }
  g_string_append (line, LINE_END);
  ctl_write (line->str, line->len);
}

static void
write_titles (GString *line, GPtrArray *events)
{
  g_string_assign (line, "id,time,start_ns,wall_ns,app,pid,uid,name,query_id,parent_query_id,"
                         "sample_every,status,labels");
  for (guint i = 0; i < events->len; i++)
    {
      g_autofree char *self_title = g_strconcat ("self ", events->pdata[i], NULL);

      add_text (line, events->pdata[i]);
      add_text (line, self_title);
    }
  ctl_print ("%s" LINE_END, line->str);
}

gboolean
ctl_write_csv (PqCursor *cursor, gint64 last, GError **error)
{
  g_autoptr (GPtrArray) events =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ref_string_release);
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GString) scratch = g_string_new (NULL);
  const PqResult *result;
  gint64 first = last + 1;

  while ((result = pq_cursor_next (cursor)) != NULL && events->len <= MAX_EVENTS)
    {
      first = MIN (first, result->row);
      for (guint i = 0; i < result->schema->n_events; i++)
        if (!g_ptr_array_find (events, result->schema->events[i].name, NULL))
          g_ptr_array_add (events, g_ref_string_acquire (result->schema->events[i].name));
    }
  if (events->len > MAX_EVENTS)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                   "These rows have more than %d different events, too many for CSV. Choose fewer "
                   "with --since or --app, or use --format=jsonl.",
                   MAX_EVENTS);
      return FALSE;
    }
  if (!pq_cursor_check (cursor, error))
    return FALSE;

  write_titles (line, events);
  pq_cursor_seek (cursor, first, last);
  while (ctl_output_check (NULL) && (result = pq_cursor_next (cursor)) != NULL)
    write_row (line, scratch, result, events);
  return TRUE;
}
