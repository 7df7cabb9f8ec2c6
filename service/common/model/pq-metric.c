/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-metric.h"

#define MAX_METRICS 32

/* Where a schema has the inputs of one metric. */
typedef struct
{
  const char *name; /* as perfq_list_metrics() has it; NULL after the last recipe */
  guint n_inputs;
  guint8 inputs[PQ_MAX_METRIC_INPUTS];
} Recipe;

/* What decides a result's recipes. The masks have a bit for each event. */
typedef struct
{
  const PqSchema *schema;
  guint64 absent;
  guint64 partial;
} Supply;

static PerfEventStatus
get_supplied_status (const char *event, gpointer user_data)
{
  const Supply *supply = user_data;
  int index = pq_schema_find (supply->schema, event);

  if (index < 0 || supply->absent >> index & 1)
    return PERF_EVENT_STATUS_NOT_COUNTED;
  return supply->partial >> index & 1 ? PERF_EVENT_STATUS_PARTIAL : PERF_EVENT_STATUS_COUNTED;
}

/* Finding inputs by name would cost more than all else that is done with a result. Multiplexing
 * varies which events have numbers, hence several sets of recipes are kept. */
static const Recipe *
find_recipes (Supply supply)
{
  static struct
  {
    guint64 key[3];
    Recipe recipes[MAX_METRICS + 1];
  } cache[61];
  const guint64 key[3] = { supply.schema->serial, supply.absent, supply.partial };
  guint slot = (key[0] + key[1] + 2 * key[2]) % G_N_ELEMENTS (cache);
  Recipe *recipe = cache[slot].recipes;

  if (G_LIKELY (memcmp (cache[slot].key, key, sizeof key) == 0))
    return recipe;

  memcpy (cache[slot].key, key, sizeof key);
  for (const char *const *name = perfq_list_metrics ();
       *name != NULL && recipe < cache[slot].recipes + MAX_METRICS; name++)
    {
      const char *const *inputs =
          perfq_metric_find_inputs (*name, get_supplied_status, &supply, NULL);

      if (inputs == NULL || g_strv_length ((char **) inputs) > PQ_MAX_METRIC_INPUTS)
        continue;
      for (*recipe = (Recipe){ *name }; *inputs != NULL; inputs++)
        recipe->inputs[recipe->n_inputs++] = pq_schema_find (supply.schema, *inputs);
      recipe++;
    }
  recipe->name = NULL;
  return cache[slot].recipes;
}

static const Recipe *
find_result_recipes (const PqResult *result)
{
  Supply supply = { result->schema };

  for (guint i = 0; i < result->schema->n_events; i++)
    {
      supply.absent |= (guint64) !pq_values_have (&result->total, i) << i;
      supply.partial |= (guint64) (result->total.status[i] == PERF_EVENT_STATUS_PARTIAL) << i;
    }
  return find_recipes (supply);
}

/* (nullable) */
static const Recipe *
pick_recipe (const Recipe *recipes, const char *name)
{
  for (; recipes->name != NULL; recipes++)
    if (g_str_equal (recipes->name, name))
      return recipes;
  return NULL;
}

static PqValue
evaluate_metric (const char *name, guint64 wall_ns, const guint64 *inputs, PerfEventStatus status)
{
  double number;

  if (!perfq_metric_evaluate (name, wall_ns, inputs, PQ_MAX_METRIC_INPUTS, &number))
    return PQ_NO_VALUE;
  return (PqValue){ number, status };
}

gboolean
pq_schema_allows_metric (const PqSchema *self, const char *name)
{
  return pick_recipe (find_recipes ((Supply){ self }), name) != NULL;
}

PqValue
pq_result_get_metric (const PqResult *self, const char *name)
{
  const Recipe *recipe = pick_recipe (find_result_recipes (self), name);
  PerfEventStatus status = PERF_EVENT_STATUS_COUNTED;
  guint64 inputs[PQ_MAX_METRIC_INPUTS] = { 0 };

  if (recipe == NULL)
    return PQ_NO_VALUE;

  for (guint i = 0; i < recipe->n_inputs; i++)
    {
      inputs[i] = self->total.values[recipe->inputs[i]];
      status = MAX (status, self->total.status[recipe->inputs[i]]);
    }
  return evaluate_metric (name, self->wall_ns, inputs, status);
}

static PqRowMetric *
ensure_row_metric (PqRow *self, const char *name)
{
  for (guint i = 0; i < self->n_metrics; i++)
    if (self->metrics[i].name == name)
      return &self->metrics[i];

  self->metrics = g_renew (PqRowMetric, self->metrics, self->n_metrics + 1);
  self->metrics[self->n_metrics] = (PqRowMetric){ name, NAN };
  return &self->metrics[self->n_metrics++];
}

void
pq_row_add_metrics (PqRow *self, const PqResult *result)
{
  for (const Recipe *recipe = find_result_recipes (result); recipe->name != NULL; recipe++)
    {
      PqRowMetric *metric = ensure_row_metric (self, recipe->name);

      pq_add_saturating (&metric->wall_ns, result->wall_ns);
      for (guint i = 0; i < recipe->n_inputs; i++)
        pq_add_saturating (&metric->inputs[i], result->total.values[recipe->inputs[i]]);
    }
}

void
pq_row_state_metric (PqRow *self, const char *name, double value)
{
  ensure_row_metric (self, name)->stated = value;
}

static PerfEventStatus
get_summed_status (const char *name, gpointer user_data)
{
  const PqRow *row = user_data;
  const PqRowEvent *event = pq_row_find_event (row, name);

  if (event == NULL || event->total.count == 0)
    return PERF_EVENT_STATUS_NOT_COUNTED;

  /* Sums over different results have no ratio. Only a whole row has sums that leave the unfit
   * results out, and then its figure is an estimate for the rest. */
  if (event->n_partial > 0 || event->total.count < row->count)
    return row->is_whole ? PERF_EVENT_STATUS_SCALED : PERF_EVENT_STATUS_PARTIAL;
  return event->n_scaled > 0 ? PERF_EVENT_STATUS_SCALED : PERF_EVENT_STATUS_COUNTED;
}

static PqValue
get_own_metric (const PqRow *self, const char *name)
{
  for (guint i = 0; i < self->n_metrics; i++)
    {
      const PqRowMetric *own = &self->metrics[i];
      PerfEventStatus status;

      if (!g_str_equal (own->name, name))
        continue;
      perfq_metric_find_inputs (name, get_summed_status, (gpointer) self, &status);
      status = MIN (status, PERF_EVENT_STATUS_SCALED);
      return isnan (own->stated) ? evaluate_metric (name, own->wall_ns, own->inputs, status)
                                 : (PqValue){ own->stated, status };
    }
  return PQ_NO_VALUE;
}

PqValue
pq_row_get_metric (const PqRow *self, const char *name)
{
  guint64 sums[PQ_MAX_METRIC_INPUTS] = { 0 };
  PerfEventStatus status;
  const char *const *inputs;

  if (self->is_whole)
    return get_own_metric (self, name);

  inputs = perfq_metric_find_inputs (name, get_summed_status, (gpointer) self, &status);
  if (inputs == NULL)
    return PQ_NO_VALUE;

  for (guint i = 0; inputs[i] != NULL && i < PQ_MAX_METRIC_INPUTS; i++)
    sums[i] = pq_row_find_event (self, inputs[i])->total.sum;
  return evaluate_metric (name, self->wall_sum_ns, sums, status);
}
