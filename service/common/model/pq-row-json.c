/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-row-json.h"

#include "pq-metric.h"

static void
add_sums (GString *json,
          const char *key,
          const PqSums *sums,
          const PqRow *row,
          PerfEventFlags flags)
{
  if (sums->count == 0)
    return;

  pq_json_begin_object (json, key);
  pq_json_add_count (json, "count", sums->count);
  if (!(flags & PERF_EVENT_FLAGS_MACHINE_WIDE))
    pq_json_add_count (json, "sum", sums->sum);
  pq_json_add_double (json, "mean", (double) sums->sum / (double) sums->count);
  if (row->is_whole)
    pq_json_add_count (json, "max", sums->max);
  pq_json_end_object (json);
}

static void
add_events (GString *json, const PqRow *row)
{
  pq_json_begin_object (json, "events");
  for (guint i = 0; i < row->n_events; i++)
    {
      const PqRowEvent *event = &row->events[i];

      if (event->total.count == 0)
        continue;
      pq_json_begin_object (json, event->name);
      pq_json_add_string (json, "unit", event->unit);
      pq_json_add_double (json, "scale", event->scale);
      pq_json_add_flags (json, "flags", event->flags);
      add_sums (json, "total", &event->total, row, event->flags);
      add_sums (json, "self", &event->self, row, event->flags);
      pq_json_add_count (json, "scaled_count", event->n_scaled);
      pq_json_add_count (json, "partial_count", event->n_partial);
      pq_json_end_object (json);
    }
  pq_json_end_object (json);
}

static void
add_figures (GString *json, const PqRow *row, gboolean is_gain)
{
  pq_json_add_count (json, "count", row->count);
  pq_json_add_count (json, "estimated_count", row->estimated_count);
  pq_json_add_count (json, "wall_sum_ns", row->wall_sum_ns);
  pq_json_add_count (json, "wall_mean_ns", row->wall_sum_ns / row->count);
  if (row->is_whole)
    {
      pq_json_add_count (json, "wall_min_ns", row->wall_min_ns);
      pq_json_add_count (json, "wall_p50_ns", row->wall_p50_ns);
      pq_json_add_count (json, "wall_p95_ns", row->wall_p95_ns);
      pq_json_add_count (json, "wall_p99_ns", row->wall_p99_ns);
    }
  if (!is_gain)
    {
      pq_json_add_count (json, "wall_max_ns", row->wall_max_ns);
      pq_json_begin_object (json, "missing");
      for (guint i = 0; i < row->n_events; i++)
        if (row->events[i].missing != 0)
          pq_json_add_string (json, row->events[i].name,
                              perf_event_status_to_string (row->events[i].missing));
      pq_json_end_object (json);
    }
  add_events (json, row);

  pq_json_begin_object (json, "metrics");
  for (const char *const *name = perfq_list_metrics (); *name != NULL; name++)
    pq_json_add_value (json, *name, pq_row_get_metric (row, *name));
  pq_json_end_object (json);
}

void
pq_json_add_row_key (GString *json, const PqRow *row)
{
  pq_json_add_string (json, "app", row->app);
  pq_json_add_count (json, "uid", row->uid);
  pq_json_add_string (json, "name", row->name);
  pq_json_add_boolean (json, "overflow", row->overflow);
}

void
pq_json_add_totals (GString *json, const PqRow *row)
{
  add_figures (json, row, FALSE);
}

GString *
pq_json_assign_row (GString *json, const PqRow *row, const PqStatistics *statistics)
{
  pq_json_add_row_key (g_string_assign (json, "{"), row);
  pq_json_add_count (json, "since_ns", statistics->since_ns);
  pq_json_add_count (json, "until_ns", statistics->now_ns);
  pq_json_add_count (json, "first_ns", row->first_ns);
  pq_json_add_count (json, "last_ns", row->last_ns);
  add_figures (json, row, !row->is_whole);
  return json;
}
