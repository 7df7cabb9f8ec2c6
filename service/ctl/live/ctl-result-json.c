/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-result-json.h"

#include "ctl-json.h"
#include "pq-format.h"

typedef PqValue (*ValueGetter) (const PqResult *result, gsize event);

static void
add_counts (JsonBuilder *json, const char *key, const PqResult *result, ValueGetter get)
{
  ctl_json_begin_object (json, key);
  for (gsize e = 0; e < result->batch->n_events; e++)
    if (pq_status_has_number (get (result, e).status))
      ctl_json_add_count (json, result->batch->events[e], get (result, e).count);
  json_builder_end_object (json);
}

static void
add_statuses (JsonBuilder *json, const PqResult *result)
{
  const PqBatch *batch = result->batch;

  ctl_json_begin_object (json, "status");
  for (gsize e = 0; e < batch->n_events; e++)
    ctl_json_add_string (json, batch->events[e],
                         perf_event_status_to_string (pq_result_get_total (result, e).status));
  json_builder_end_object (json);

  ctl_json_begin_object (json, "coverage");
  for (gsize e = 0; e < batch->n_events; e++)
    {
      PqValue value = pq_result_get_total (result, e);

      if (pq_status_has_number (value.status) && value.coverage < 1)
        ctl_json_add_double (json, batch->events[e], value.coverage);
    }
  json_builder_end_object (json);

  ctl_json_begin_object (json, "flags");
  for (gsize e = 0; e < batch->n_events; e++)
    if (pq_result_get_total (result, e).flags != 0)
      ctl_json_add_flags (json, batch->events[e], pq_result_get_total (result, e).flags);
  json_builder_end_object (json);
}

void
ctl_result_print_json (const PqResult *result)
{
  g_autoptr (JsonBuilder) json = ctl_json_new ();

  ctl_json_add_string (json, "type", "result");
  ctl_json_add_string (json, "app", result->batch->app);
  ctl_json_add_count (json, "pid", result->batch->pid);
  ctl_json_add_count (json, "uid", result->batch->uid);
  ctl_json_add_string (json, "name", result->name);
  ctl_json_add_count (json, "id", result->id);
  if (result->parent_id != 0)
    ctl_json_add_count (json, "parent_id", result->parent_id);
  ctl_json_add_count (json, "start_ns", result->start_ns);
  ctl_json_add_count (json, "wall_ns", result->wall_ns);
  ctl_json_add_count (json, "sample_every", result->sample_every);
  add_counts (json, "events", result, pq_result_get_total);
  add_counts (json, "self", result, pq_result_get_self);
  add_statuses (json, result);

  ctl_json_begin_object (json, "labels");
  for (guint i = 0; i < result->n_labels; i++)
    {
      const char *key;
      const char *value;

      pq_result_get_label (result, i, &key, &value);
      ctl_json_add_string (json, key, value);
    }
  json_builder_end_object (json);

  ctl_json_begin_object (json, "metrics");
  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      double value;

      if (pq_status_has_number (pq_result_get_metric (result, *metric, &value)))
        ctl_json_add_double (json, *metric, value);
    }
  json_builder_end_object (json);
  ctl_json_print (json);
}
