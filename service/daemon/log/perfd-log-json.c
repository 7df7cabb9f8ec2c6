/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-json.h"

static gboolean
has_number (guint8 status)
{
  return status <= PERF_EVENT_STATUS_PARTIAL;
}

static void
append_string (GString *json, const char *text)
{
  g_string_append_c (json, '"');
  for (const char *c = text; *c != '\0'; c++)
    {
      if (*c == '"' || *c == '\\')
        g_string_append_c (json, '\\');
      if ((guint8) *c < ' ')
        g_string_append_printf (json, "\\u%04x", (guint8) *c);
      else
        g_string_append_c (json, *c);
    }
  g_string_append_c (json, '"');
}

static void
append_count (GString *json, guint64 count)
{
  char digits[20];
  char *first = digits + sizeof digits;

  do
    *--first = (char) ('0' + count % 10);
  while ((count /= 10) != 0);
  g_string_append_len (json, first, digits + sizeof digits - first);
}

static void
append_double (GString *json, const char *format, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (json, g_ascii_formatd (text, sizeof text, format, value));
}

static void
begin_member (GString *json, const char *key)
{
  if (json->str[json->len - 1] != '{')
    g_string_append_c (json, ',');
  append_string (json, key);
  g_string_append_c (json, ':');
}

void
perfd_log_json_values (GString *json,
                       const PerfdSchema *schema,
                       const guint64 *values,
                       const guint8 *status)
{
  g_string_assign (json, "{");
  for (guint i = 0; i < schema->n_events; i++)
    if (has_number (status[i]))
      {
        begin_member (json, schema->events[i].name);
        append_count (json, values[i]);
      }
  g_string_append_c (json, '}');
}

static void
append_flags (GString *json, PerfEventFlags flags)
{
  g_autoptr (GFlagsClass) class = g_type_class_ref (PERF_TYPE_EVENT_FLAGS);

  g_string_append_c (json, '[');
  for (guint i = 0; i < class->n_values; i++)
    if (flags & class->values[i].value)
      {
        if (json->str[json->len - 1] != '[')
          g_string_append_c (json, ',');
        append_string (json, class->values[i].value_nick);
      }
  g_string_append_c (json, ']');
}

void
perfd_log_json_status (GString *json, const PerfdLogRow *row)
{
  g_string_assign (json, "{");
  for (guint i = 0; i < row->schema->n_events; i++)
    {
      begin_member (json, row->schema->events[i].name);
      g_string_append (json, "{\"status\":");
      append_string (json, perf_event_status_to_string (row->status[i]));
      if (has_number (row->status[i]))
        {
          begin_member (json, "coverage");
          if (row->coverage != NULL && row->coverage[i] < 1)
            append_double (json, "%.6g", row->coverage[i]);
          else
            g_string_append (json, "1.0");
        }
      if (row->self_status[i] != row->status[i])
        {
          begin_member (json, "self_status");
          append_string (json, perf_event_status_to_string (row->self_status[i]));
        }
      if (row->flags[i] != 0)
        {
          begin_member (json, "flags");
          append_flags (json, row->flags[i]);
        }
      g_string_append_c (json, '}');
    }
  g_string_append_c (json, '}');
}

void
perfd_log_json_units (GString *json, const PerfdSchema *schema)
{
  g_string_assign (json, "{");
  for (guint i = 0; i < schema->n_events; i++)
    {
      const PerfdEvent *event = &schema->events[i];

      if (*event->unit == '\0' && event->scale == 1)
        continue;
      begin_member (json, event->name);
      g_string_append (json, "{\"unit\":");
      append_string (json, event->unit);
      begin_member (json, "scale");
      append_double (json, "%.17g", event->scale);
      g_string_append_c (json, '}');
    }
  g_string_append_c (json, '}');
}

void
perfd_log_json_labels (GString *json, const PerfdLogRow *row)
{
  const char *text = row->labels;

  g_string_assign (json, "{");
  for (guint i = 0; i < row->n_labels; i++)
    {
      begin_member (json, text);
      text += strlen (text) + 1;
      append_string (json, text);
      text += strlen (text) + 1;
    }
  g_string_append_c (json, '}');
}
