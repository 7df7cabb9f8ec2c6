/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-json.h"

#include "pq-format.h"
#include "pq-json.h"

void
perfd_log_json_values (GString *json,
                       const PerfdSchema *schema,
                       const guint64 *values,
                       const guint8 *status)
{
  g_string_assign (json, "{");
  for (guint i = 0; i < schema->n_events; i++)
    if (pq_status_has_number (status[i]))
      pq_json_add_count (json, schema->events[i].name, values[i]);
  pq_json_end_object (json);
}

/* Six digits, since a row with scaled values stores one for each. */
static void
add_coverage (GString *json, double coverage)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  pq_json_add_key (json, "coverage");
  g_string_append (json,
                   coverage < 1 ? g_ascii_formatd (text, sizeof text, "%.6g", coverage) : "1.0");
}

void
perfd_log_json_status (GString *json, const PerfdLogRow *row)
{
  g_string_assign (json, "{");
  for (guint i = 0; i < row->schema->n_events; i++)
    {
      pq_json_begin_object (json, row->schema->events[i].name);
      pq_json_add_string (json, "status", perf_event_status_to_string (row->status[i]));
      if (pq_status_has_number (row->status[i]))
        add_coverage (json, row->coverage != NULL ? row->coverage[i] : 1);
      if (row->self_status[i] != row->status[i])
        pq_json_add_string (json, "self_status", perf_event_status_to_string (row->self_status[i]));
      if (row->flags[i] != 0)
        pq_json_add_flags (json, "flags", row->flags[i]);
      pq_json_end_object (json);
    }
  pq_json_end_object (json);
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
      pq_json_begin_object (json, event->name);
      pq_json_add_string (json, "unit", event->unit);
      pq_json_add_double (json, "scale", event->scale);
      pq_json_end_object (json);
    }
  pq_json_end_object (json);
}

void
perfd_log_json_labels (GString *json, const PerfdLogRow *row)
{
  const char *text = row->labels;

  g_string_assign (json, "{");
  for (guint i = 0; i < row->n_labels; i++)
    {
      const char *value = text + strlen (text) + 1;

      pq_json_add_string (json, text, value);
      text = value + strlen (value) + 1;
    }
  pq_json_end_object (json);
}
