/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-record-json.h"

#include "ctl-output.h"
#include "pq-format.h"

static void
add_counts (const CtlRecord *self, GString *line, const char *key, gboolean is_self)
{
  const guint64 *values = is_self ? self->self_values : self->values;

  ctl_line_open (line, key, '{');
  for (guint i = 0; i < self->n_events; i++)
    if (pq_status_has_number (is_self ? self->events[i].self_status : self->events[i].status))
      ctl_line_add_count (line, self->events[i].field.name, values[i]);
  g_string_append_c (line, '}');
}

static void
add_flags (const CtlRecordEvent *event, GString *line)
{
  g_auto (GStrv) words = pq_flags_to_strv (event->flags);

  ctl_line_open (line, event->field.name, '[');
  for (guint i = 0; words[i] != NULL; i++)
    ctl_line_add_string (line, NULL, words[i]);
  g_string_append_c (line, ']');
}

static void
add_statuses (const CtlRecord *self, GString *line)
{
  const CtlRecordEvent *end = self->events + self->n_events;

  ctl_line_open (line, "status", '{');
  for (const CtlRecordEvent *event = self->events; event < end; event++)
    ctl_line_add_string (line, event->field.name, perf_event_status_to_string (event->status));

  ctl_line_open (g_string_append_c (line, '}'), "coverage", '{');
  for (const CtlRecordEvent *event = self->events; event < end; event++)
    if (event->coverage < 1)
      ctl_line_add_double (line, event->field.name, event->coverage);

  ctl_line_open (g_string_append_c (line, '}'), "flags", '{');
  for (const CtlRecordEvent *event = self->events; event < end; event++)
    if (event->flags != 0)
      add_flags (event, line);
  g_string_append_c (line, '}');
}

void
ctl_record_add_labels (const CtlRecord *self, GString *line, const char *key)
{
  g_autoptr (GList) keys = self->labels != NULL ? json_object_get_members (self->labels) : NULL;

  ctl_line_open (line, key, '{');
  for (GList *link = keys; link != NULL; link = link->next)
    ctl_line_add_string (line, link->data,
                         json_object_get_string_member (self->labels, link->data));
  g_string_append_c (line, '}');
}

static void
add_metrics (const CtlRecord *self, GString *line)
{
  ctl_line_open (line, "metrics", '{');
  for (const char *const *name = perfq_list_metrics (); *name != NULL; name++)
    {
      const CtlField metric = { CTL_FIELD_METRIC, *name };
      long double value;

      if (pq_status_has_number (ctl_record_get (self, &metric, FALSE, &value)))
        ctl_line_add_double (line, *name, (double) value);
    }
  g_string_append_c (line, '}');
}

void
ctl_record_add_measurements (const CtlRecord *self, GString *line)
{
  add_counts (self, line, "events", FALSE);
  add_counts (self, line, "self", TRUE);
  add_statuses (self, line);
  ctl_record_add_labels (self, line, "labels");
  add_metrics (self, line);
}

static void
add_units (const CtlRecord *self, GString *line)
{
  ctl_line_open (line, "units", '{');
  for (guint i = 0; i < self->n_events; i++)
    {
      const CtlField *field = &self->events[i].field;

      if (*field->unit == '\0' && field->scale == 1)
        continue;
      ctl_line_open (line, field->name, '{');
      ctl_line_add_string (line, "unit", field->unit);
      ctl_line_add_double (line, "scale", field->scale);
      g_string_append_c (line, '}');
    }
  g_string_append_c (line, '}');
}

void
ctl_record_print_json (const CtlRecord *self, GString *line)
{
  g_string_assign (line, "{\"type\":\"result\"");
  ctl_line_add_count (line, "row", (guint64) self->row);
  ctl_line_add_string (line, "app", self->app);
  ctl_line_add_count (line, "pid", self->pid);
  ctl_line_add_count (line, "uid", self->uid);
  ctl_line_add_string (line, "name", self->name);
  ctl_line_add_count (line, "id", self->id);
  if (self->parent_id != 0)
    ctl_line_add_count (line, "parent_id", self->parent_id);
  ctl_line_add_count (line, "start_ns", (guint64) self->start_ns);
  ctl_line_add_count (line, "wall_ns", self->wall_ns);
  ctl_line_add_count (line, "sample_every", self->sample_every);
  ctl_record_add_measurements (self, line);
  add_units (self, line);
  g_string_append (line, "}\n");
  ctl_write (line->str, line->len);
}
