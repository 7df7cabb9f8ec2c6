/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-row.h"

#include "pq-columns.h"

CtlRow *
ctl_row_new (const char *app, const char *name)
{
  CtlRow *self = g_new0 (CtlRow, 1);

  self->app = g_strdup (app);
  self->name = g_strdup (name);
  self->buckets = g_array_new (FALSE, TRUE, sizeof (guint64));
  self->events = g_array_new (FALSE, TRUE, sizeof (CtlRowEvent));
  return self;
}

void
ctl_row_free (CtlRow *self)
{
  g_free (self->app);
  g_free (self->name);
  g_array_unref (self->buckets);
  g_array_unref (self->events);
  g_clear_pointer (&self->missing, g_variant_unref);
  g_clear_pointer (&self->metrics, g_variant_unref);
  g_free (self);
}

static void
read_events (CtlRow *self, PqColumns *columns)
{
  gsize n = pq_columns_get_length (columns, "events");
  g_autofree const char **names = pq_columns_get_strings (columns, "events", n);
  g_autofree const char **units = pq_columns_get_strings (columns, "units", n);
  const double *scales = pq_columns_get_array (columns, "scales", "ad", n);
  const guint8 *flags = pq_columns_get_array (columns, "flags", "ay", n);
  const guint64 *total_counts = pq_columns_get_array (columns, "total-count", "at", n);
  const guint64 *total_sums = pq_columns_get_array (columns, "total-sum", "at", n);
  const guint64 *total_maxima = pq_columns_get_array (columns, "total-max", "at", n);
  const guint64 *self_counts = pq_columns_get_array (columns, "self-count", "at", n);
  const guint64 *self_sums = pq_columns_get_array (columns, "self-sum", "at", n);
  const guint64 *self_maxima = pq_columns_get_array (columns, "self-max", "at", n);
  const guint64 *scaled = pq_columns_get_array (columns, "scaled-count", "at", n);
  const guint64 *partial = pq_columns_get_array (columns, "partial-count", "at", n);

  for (gsize i = 0; i < n && columns->bad_key == NULL; i++)
    {
      CtlRowEvent event = {
        .name = g_intern_string (names[i]),
        .unit = g_intern_string (units[i]),
        .scale = scales[i],
        .flags = flags[i],
        .total = { total_counts[i], total_sums[i], total_maxima[i] },
        .n_scaled = scaled[i],
        .n_partial = partial[i],
      };

      if (self_counts[i] > 0)
        event.self = (CtlSums){ self_counts[i], self_sums[i], self_maxima[i] };
      g_array_append_val (self->events, event);
    }
}

CtlRow *
ctl_row_new_from_variant (GVariant *variant, gsize n_buckets, GError **error)
{
  g_autoptr (CtlRow) self = ctl_row_new (NULL, NULL);
  const guint64 *buckets;
  PqColumns columns;

  pq_columns_init (&columns, variant);
  pq_columns_get (&columns, "app", "s", &self->app);
  pq_columns_get (&columns, "name", "s", &self->name);
  pq_columns_get (&columns, "uid", "u", &self->uid);
  pq_columns_get (&columns, "overflow", "b", &self->overflow);
  pq_columns_get (&columns, "count", "t", &self->count);
  pq_columns_get (&columns, "estimated-count", "t", &self->estimated_count);
  pq_columns_get (&columns, "first-ns", "t", &self->first_ns);
  pq_columns_get (&columns, "last-ns", "t", &self->last_ns);
  pq_columns_get (&columns, "wall-sum-ns", "t", &self->wall_sum_ns);
  pq_columns_get (&columns, "wall-min-ns", "t", &self->wall_min_ns);
  pq_columns_get (&columns, "wall-p50-ns", "t", &self->wall_p50_ns);
  pq_columns_get (&columns, "wall-p95-ns", "t", &self->wall_p95_ns);
  pq_columns_get (&columns, "wall-p99-ns", "t", &self->wall_p99_ns);
  pq_columns_get (&columns, "wall-max-ns", "t", &self->wall_max_ns);
  pq_columns_get (&columns, "missing", "@a{ss}", &self->missing);
  pq_columns_get (&columns, "metrics", "@a{sd}", &self->metrics);
  buckets = pq_columns_get_array (&columns, "wall-buckets", "at", n_buckets);
  read_events (self, &columns);
  if (!pq_columns_check (&columns, error))
    return NULL;

  g_array_append_vals (self->buckets, buckets, n_buckets);
  self->has_spread = TRUE;
  return g_steal_pointer (&self);
}

guint
ctl_row_hash (gconstpointer row)
{
  const CtlRow *self = row;

  return (g_str_hash (self->app) * 31 + g_str_hash (self->name)) ^ self->uid;
}

gboolean
ctl_row_equal (gconstpointer a, gconstpointer b)
{
  const CtlRow *left = a;
  const CtlRow *right = b;

  return left->uid == right->uid && left->overflow == right->overflow &&
         g_str_equal (left->name, right->name) && g_str_equal (left->app, right->app);
}

char *
ctl_row_format_name (const CtlRow *self)
{
  if (!self->overflow && g_str_equal (self->name + strspn (self->name, "\\"), CTL_ROW_OTHER))
    return g_strconcat ("\\", self->name, NULL);
  return g_strdup (self->name);
}

CtlRowEvent *
ctl_row_find_event (const CtlRow *self, const char *name)
{
  for (guint i = 0; i < self->events->len; i++)
    if (g_str_equal (g_array_index (self->events, CtlRowEvent, i).name, name))
      return &g_array_index (self->events, CtlRowEvent, i);
  return NULL;
}

/* Both saturate, as perfqd's own sums do. */
static void
add (guint64 *sum, guint64 value)
{
  if (!g_uint64_checked_add (sum, *sum, value))
    *sum = G_MAXUINT64;
}

static void
subtract (guint64 *sum, guint64 value)
{
  *sum -= MIN (*sum, value);
}

typedef void (*Operation) (guint64 *sum, guint64 value);

static void
combine_wall (CtlRow *self, const CtlRow *other, Operation operation)
{
  operation (&self->count, other->count);
  operation (&self->estimated_count, other->estimated_count);
  operation (&self->wall_sum_ns, other->wall_sum_ns);
  g_array_set_size (self->buckets, MAX (self->buckets->len, other->buckets->len));
  for (guint i = 0; i < other->buckets->len; i++)
    operation (&g_array_index (self->buckets, guint64, i),
               g_array_index (other->buckets, guint64, i));
}

static void
combine_event (CtlRowEvent *self, const CtlRowEvent *other, Operation operation)
{
  operation (&self->total.count, other->total.count);
  operation (&self->total.sum, other->total.sum);
  operation (&self->self.count, other->self.count);
  operation (&self->self.sum, other->self.sum);
  operation (&self->n_scaled, other->n_scaled);
  operation (&self->n_partial, other->n_partial);
}

void
ctl_row_add_wall (CtlRow *self, const CtlRow *other)
{
  combine_wall (self, other, add);
}

void
ctl_row_add_event (CtlRow *self, const CtlRowEvent *event)
{
  CtlRowEvent *own = ctl_row_find_event (self, event->name);

  if (own == NULL)
    g_array_append_vals (self->events, event, 1);
  else
    combine_event (own, event, add);
}

CtlRow *
ctl_row_new_gain (const CtlRow *now, const CtlRow *before)
{
  CtlRow *self = ctl_row_new (now->app, now->name);

  self->uid = now->uid;
  self->overflow = now->overflow;
  self->first_ns = now->first_ns;
  self->last_ns = now->last_ns;
  ctl_row_add_wall (self, now);
  g_array_append_vals (self->events, now->events->data, now->events->len);

  /* Within one life of a row its first time can only move back, when a long query ends. */
  if (before == NULL || now->first_ns > before->first_ns || now->count < before->count ||
      now->wall_sum_ns < before->wall_sum_ns)
    return self;

  combine_wall (self, before, subtract);
  for (guint i = 0; i < self->events->len; i++)
    {
      CtlRowEvent *event = &g_array_index (self->events, CtlRowEvent, i);
      const CtlRowEvent *earlier = ctl_row_find_event (before, event->name);

      if (earlier != NULL)
        combine_event (event, earlier, subtract);
    }
  return self;
}

PerfEventStatus
ctl_row_get_event (const CtlRow *self,
                   const char *name,
                   CtlAggregate aggregate,
                   gboolean use_self,
                   long double *value)
{
  const CtlRowEvent *event = ctl_row_find_event (self, name);
  const CtlSums *sums;

  if (event == NULL)
    return PERF_EVENT_STATUS_NOT_COUNTED;

  sums = use_self ? &event->self : &event->total;
  if (sums->count == 0 || (aggregate == CTL_AGGREGATE_MAX && !self->has_spread) ||
      (aggregate == CTL_AGGREGATE_SUM && (event->flags & PERF_EVENT_FLAGS_MACHINE_WIDE)))
    return PERF_EVENT_STATUS_NOT_COUNTED;

  *value = (long double) (aggregate == CTL_AGGREGATE_MAX ? sums->max : sums->sum) * event->scale;
  if (aggregate == CTL_AGGREGATE_MEAN)
    *value /= sums->count;

  /* Results without a number leave a sum or a maximum short, and make a mean an estimate. */
  if (event->n_partial > 0 || (sums->count < self->count && aggregate != CTL_AGGREGATE_MEAN))
    return PERF_EVENT_STATUS_PARTIAL;
  if (event->n_scaled > 0 || sums->count < self->count)
    return PERF_EVENT_STATUS_SCALED;
  return PERF_EVENT_STATUS_COUNTED;
}

typedef struct
{
  const CtlRow *row;
  gboolean inexact;    /* some input was scaled or partial */
  gboolean incomplete; /* some result lacked an input */
} MetricInputs;

static gboolean
lookup_sum (const char *name, guint64 *sum, gpointer user_data)
{
  MetricInputs *inputs = user_data;
  const CtlRowEvent *event = ctl_row_find_event (inputs->row, name);

  if (event == NULL || event->total.count == 0)
    return FALSE;

  inputs->inexact |= event->n_scaled > 0 || event->n_partial > 0;
  inputs->incomplete |= event->total.count < inputs->row->count;
  *sum = event->total.sum;
  return TRUE;
}

PerfEventStatus
ctl_row_get_metric (const CtlRow *self, const char *name, double *value)
{
  MetricInputs inputs = { self };
  gboolean found = perfq_metric_compute (name, self->wall_sum_ns, lookup_sum, &inputs, value);

  /* Sums over different results have no ratio; only perfqd knows which results had every input. */
  if (self->metrics != NULL)
    found = g_variant_lookup (self->metrics, name, "d", value);
  else if (inputs.incomplete)
    found = FALSE;

  if (!found)
    return PERF_EVENT_STATUS_NOT_COUNTED;
  return inputs.inexact || inputs.incomplete ? PERF_EVENT_STATUS_SCALED : PERF_EVENT_STATUS_COUNTED;
}
