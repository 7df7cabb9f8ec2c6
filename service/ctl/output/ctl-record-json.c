/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-record-json.h"

#include "ctl-output.h"
#include "pq-format.h"

static void
add_counts (const CtlRecord *self, GString *line, const char *key, gboolean is_self)
{
  const guint64 *values = is_self ? self->self_values : self->values;

  pq_json_begin_object (line, key);
  for (guint i = 0; i < self->n_events; i++)
    if (pq_status_has_number (is_self ? self->events[i].self_status : self->events[i].status))
      pq_json_add_count (line, self->events[i].field.name, values[i]);
  pq_json_end_object (line);
}

static void
add_statuses (const CtlRecord *self, GString *line)
{
  const CtlRecordEvent *end = self->events + self->n_events;

  pq_json_begin_object (line, "status");
  for (const CtlRecordEvent *event = self->events; event < end; event++)
    pq_json_add_string (line, event->field.name, perf_event_status_to_string (event->status));

  pq_json_end_object (line);
  pq_json_begin_object (line, "coverage");
  for (const CtlRecordEvent *event = self->events; event < end; event++)
    if (event->coverage < 1)
      pq_json_add_double (line, event->field.name, event->coverage);

  pq_json_end_object (line);
  pq_json_begin_object (line, "flags");
  for (const CtlRecordEvent *event = self->events; event < end; event++)
    if (event->flags != 0)
      pq_json_add_flags (line, event->field.name, event->flags);
  pq_json_end_object (line);
}

void
ctl_record_add_labels (const CtlRecord *self, GString *line, const char *key)
{
  pq_json_begin_object (line, key);
  for (const char *const *pair = self->labels; pair != NULL && *pair != NULL; pair += 2)
    pq_json_add_string (line, pair[0], pair[1]);
  pq_json_end_object (line);
}

static void
add_metrics (const CtlRecord *self, GString *line)
{
  pq_json_begin_object (line, "metrics");
  for (const char *const *name = perfq_list_metrics (); *name != NULL; name++)
    {
      const CtlField metric = { CTL_FIELD_METRIC, *name };
      long double value;

      if (pq_status_has_number (ctl_record_get (self, &metric, FALSE, &value)))
        pq_json_add_double (line, *name, (double) value);
    }
  pq_json_end_object (line);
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
  pq_json_begin_object (line, "units");
  for (guint i = 0; i < self->n_events; i++)
    {
      const CtlField *field = &self->events[i].field;

      if (*field->unit == '\0' && field->scale == 1)
        continue;
      pq_json_begin_object (line, field->name);
      pq_json_add_string (line, "unit", field->unit);
      pq_json_add_double (line, "scale", field->scale);
      pq_json_end_object (line);
    }
  pq_json_end_object (line);
}

void
ctl_record_print_json (const CtlRecord *self, GString *line)
{
  g_string_assign (line, "{\"type\":\"result\"");
  if (self->row != 0)
    pq_json_add_count (line, "id", (guint64) self->row);
  pq_json_add_string (line, "app", self->app);
  pq_json_add_count (line, "pid", self->pid);
  pq_json_add_count (line, "uid", self->uid);
  pq_json_add_string (line, "name", self->name);
  pq_json_add_count (line, "query_id", self->id);
  if (self->parent_id != 0)
    pq_json_add_count (line, "parent_query_id", self->parent_id);
  pq_json_add_count (line, "start_ns", (guint64) self->start_ns);
  pq_json_add_count (line, "wall_ns", self->wall_ns);
  pq_json_add_count (line, "sample_every", self->sample_every);
  ctl_record_add_measurements (self, line);
  add_units (self, line);
  ctl_print_json (line);
}
