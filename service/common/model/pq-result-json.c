/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-result-json.h"

#include "pq-metric.h"

void
pq_json_add_counts (GString *json, const char *key, const PqResult *result, gboolean use_self)
{
  const PqValues *values = use_self ? &result->self : &result->total;

  pq_json_begin_object (json, key);
  for (guint i = 0; i < result->schema->n_events; i++)
    if (pq_values_have (values, i))
      pq_json_add_count (json, result->schema->events[i].name, values->values[i]);
  pq_json_end_object (json);
}

void
pq_json_add_units (GString *json, const char *key, const PqResult *result)
{
  pq_json_begin_object (json, key);
  for (guint i = 0; i < result->schema->n_events; i++)
    {
      const PqEvent *event = &result->schema->events[i];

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
pq_json_add_labels (GString *json, const char *key, const PqResult *result)
{
  pq_json_begin_object (json, key);
  for (guint i = 0; i < result->n_labels; i++)
    pq_json_add_string (json, result->labels[i].key, result->labels[i].value);
  pq_json_end_object (json);
}

/* Six digits, since a row with scaled values stores one for each. */
static void
add_log_coverage (GString *json, double coverage)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  pq_json_add_key (json, "coverage");
  g_string_append (json,
                   coverage < 1 ? g_ascii_formatd (text, sizeof text, "%.6g", coverage) : "1.0");
}

void
pq_json_add_log_status (GString *json, const PqResult *result)
{
  const PqValues *total = &result->total;

  pq_json_begin_object (json, NULL);
  for (guint i = 0; i < result->schema->n_events; i++)
    {
      pq_json_begin_object (json, result->schema->events[i].name);
      pq_json_add_string (json, "status", perf_event_status_to_string (total->status[i]));
      if (pq_values_have (total, i))
        add_log_coverage (json, pq_values_get_coverage (total, i));
      if (result->self.status[i] != total->status[i])
        pq_json_add_string (json, "self_status",
                            perf_event_status_to_string (result->self.status[i]));
      if (total->flags[i] != 0)
        pq_json_add_flags (json, "flags", total->flags[i]);
      pq_json_end_object (json);
    }
  pq_json_end_object (json);
}

static void
add_statuses (GString *json, const PqSchema *schema, const PqValues *total)
{
  pq_json_begin_object (json, "status");
  for (guint i = 0; i < schema->n_events; i++)
    pq_json_add_string (json, schema->events[i].name,
                        perf_event_status_to_string (total->status[i]));
  pq_json_end_object (json);

  pq_json_begin_object (json, "coverage");
  for (guint i = 0; i < schema->n_events; i++)
    if (pq_values_get_coverage (total, i) < 1)
      pq_json_add_double (json, schema->events[i].name, total->coverage[i]);
  pq_json_end_object (json);

  pq_json_begin_object (json, "flags");
  for (guint i = 0; i < schema->n_events; i++)
    if (total->flags[i] != 0)
      pq_json_add_flags (json, schema->events[i].name, total->flags[i]);
  pq_json_end_object (json);
}

void
pq_json_add_measurements (GString *json, const PqResult *result)
{
  pq_json_add_counts (json, "events", result, FALSE);
  pq_json_add_counts (json, "self", result, TRUE);
  add_statuses (json, result->schema, &result->total);
  pq_json_add_labels (json, "labels", result);

  pq_json_begin_object (json, "metrics");
  for (const char *const *name = perfq_list_metrics (); *name != NULL; name++)
    pq_json_add_value (json, *name, pq_result_get_metric (result, *name));
  pq_json_end_object (json);
}

GString *
pq_json_assign_result (GString *json, const PqResult *result)
{
  g_string_assign (json, "{\"type\":\"result\"");
  if (result->row != 0)
    pq_json_add_count (json, "id", (guint64) result->row);
  pq_json_add_string (json, "app", result->app);
  pq_json_add_count (json, "pid", result->pid);
  pq_json_add_count (json, "uid", result->uid);
  pq_json_add_string (json, "name", result->name);
  pq_json_add_count (json, "query_id", result->id);
  if (result->parent_id != 0)
    pq_json_add_count (json, "parent_query_id", result->parent_id);
  pq_json_add_count (json, "start_ns", result->start_ns);
  pq_json_add_count (json, "wall_ns", result->wall_ns);
  pq_json_add_count (json, "sample_every", result->sample_every);
  pq_json_add_measurements (json, result);
  pq_json_add_units (json, "units", result);
  return json;
}
