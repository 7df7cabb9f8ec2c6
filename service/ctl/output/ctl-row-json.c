/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-row-json.h"

#include "ctl-output.h"
#include "pq-format.h"

static void
add_sums (GString *json,
          const char *key,
          const CtlSums *sums,
          const CtlRow *row,
          PerfEventFlags flags)
{
  if (sums->count == 0)
    return;

  pq_json_begin_object (json, key);
  pq_json_add_count (json, "count", sums->count);
  if (!(flags & PERF_EVENT_FLAGS_MACHINE_WIDE))
    pq_json_add_count (json, "sum", sums->sum);
  pq_json_add_double (json, "mean", (double) sums->sum / (double) sums->count);
  if (row->has_spread)
    pq_json_add_count (json, "max", sums->max);
  pq_json_end_object (json);
}

static void
add_events (GString *json, const CtlRow *row)
{
  pq_json_begin_object (json, "events");
  for (guint i = 0; i < row->events->len; i++)
    {
      const CtlRowEvent *event = &g_array_index (row->events, CtlRowEvent, i);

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
add_spread (GString *json, const CtlRow *row)
{
  pq_json_add_count (json, "wall_min_ns", row->wall_min_ns);
  pq_json_add_count (json, "wall_p50_ns", row->wall_p50_ns);
  pq_json_add_count (json, "wall_p95_ns", row->wall_p95_ns);
  pq_json_add_count (json, "wall_p99_ns", row->wall_p99_ns);
  pq_json_add_count (json, "wall_max_ns", row->wall_max_ns);
}

static void
add_missing (GString *json, const CtlRow *row)
{
  GVariantIter missing;
  const char *name;
  const char *status;

  pq_json_begin_object (json, "missing");
  g_variant_iter_init (&missing, row->missing);
  while (g_variant_iter_next (&missing, "{&s&s}", &name, &status))
    pq_json_add_string (json, name, status);
  pq_json_end_object (json);
}

void
ctl_row_add_events_json (GString *json, const CtlRow *row)
{
  if (row->missing != NULL)
    add_missing (json, row);
  add_events (json, row);

  pq_json_begin_object (json, "metrics");
  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      double value;

      if (pq_status_has_number (ctl_row_get_metric (row, *metric, &value)))
        pq_json_add_double (json, *metric, value);
    }
  pq_json_end_object (json);
}

void
ctl_row_print_json (const CtlRow *row, const CtlStatistics *statistics)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_string (json, "app", row->app);
  pq_json_add_count (json, "uid", row->uid);
  pq_json_add_string (json, "name", row->name);
  pq_json_add_boolean (json, "overflow", row->overflow);
  pq_json_add_count (json, "since_ns", statistics->since_ns);
  pq_json_add_count (json, "until_ns", statistics->now_ns);
  pq_json_add_count (json, "first_ns", row->first_ns);
  pq_json_add_count (json, "last_ns", row->last_ns);
  pq_json_add_count (json, "count", row->count);
  pq_json_add_count (json, "estimated_count", row->estimated_count);
  pq_json_add_count (json, "wall_sum_ns", row->wall_sum_ns);
  pq_json_add_count (json, "wall_mean_ns", row->wall_sum_ns / row->count);
  if (row->has_spread)
    add_spread (json, row);
  ctl_row_add_events_json (json, row);
  ctl_print_json (json);
}
