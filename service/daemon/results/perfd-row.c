/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-row-private.h"
#include "perfd-schema.h"

/* Room for two whole lists that have nothing in common. */
#define MAX_COLUMNS (2 * PERFD_MAX_EVENTS)
#define NO_COLUMN G_MAXUINT8
#define MAX_METRICS 32
/* What malloc and a hash table spend on one more item. */
#define OVERHEAD 48

#define DECADE(ns)                                                                                 \
  G_GUINT64_CONSTANT (ns), G_GUINT64_CONSTANT (ns) * 5 / 2, G_GUINT64_CONSTANT (ns) * 5

/* From 1 µs to 100 s. Exporters show them, so they stay as they are. */
const guint64 perfd_row_bounds[PERFD_N_BOUNDS] = {
  DECADE (1000),       DECADE (10000),       DECADE (100000),
  DECADE (1000000),    DECADE (10000000),    DECADE (100000000),
  DECADE (1000000000), DECADE (10000000000), G_GUINT64_CONSTANT (100000000000),
};

/* The events from which one metric can be worked out. */
typedef struct
{
  guint metric;
  guint n_inputs;
  guint8 inputs[PERFD_MAX_INPUTS];
} Recipe;

typedef struct
{
  const PerfdResult *result;
  Recipe recipe;
} Trial;

/* For the results that have one list, and numbers for the same events. */
typedef struct
{
  guint64 schema_serial;
  guint64 have;
  guint n_recipes;
  Recipe recipes[MAX_METRICS];
} Recipes;

guint
perfd_get_n_metrics (void)
{
  return MIN (g_strv_length ((char **) perfq_list_metrics ()), MAX_METRICS);
}

static gsize
get_own_size (void)
{
  return sizeof (PerfdRow) + perfd_get_n_metrics () * sizeof (PerfdMetricSums);
}

PerfdRow *
perfd_row_new (const PerfdRowKey *key, guint64 serial)
{
  PerfdRow *self = g_malloc0 (get_own_size ());

  self->key = *key;
  self->key.app = g_ref_string_new_intern (key->app);
  self->key.name = g_strdup (key->name);
  self->serial = serial;
  self->first_ns = self->wall_min = G_MAXUINT64;
  return self;
}

void
perfd_row_free (PerfdRow *self)
{
  for (guint i = 0; i < self->n_columns; i++)
    {
      g_ref_string_release (self->columns[i].event.name);
      g_ref_string_release (self->columns[i].event.unit);
    }
  g_free (self->columns);
  perfd_histogram_clear (&self->histogram);
  g_ref_string_release ((char *) self->key.app);
  g_free ((char *) self->key.name);
  g_free (self);
}

guint64
perfd_row_get_serial (const PerfdRow *self)
{
  return self->serial;
}

static void
charge_text (PerfdRowBudget *budget, const char *interned)
{
  if (g_hash_table_add (budget->texts, (char *) interned))
    budget->used += strlen (interned) + 2 * OVERHEAD;
}

static void
charge_column (PerfdRowBudget *budget, const PerfdColumn *column)
{
  budget->used += sizeof *column;
  charge_text (budget, column->event.name);
  charge_text (budget, column->event.unit);
}

void
perfd_row_charge (const PerfdRow *self, PerfdRowBudget *budget)
{
  budget->used += get_own_size () + strlen (self->key.name) +
                  perfd_histogram_get_size (&self->histogram) + 2 * OVERHEAD;
  charge_text (budget, self->key.app);
  for (guint i = 0; i < self->n_columns; i++)
    charge_column (budget, &self->columns[i]);
}

static guint
find_column (const PerfdRow *self, const char *interned, guint likely)
{
  if (likely < self->n_columns && self->columns[likely].event.name == interned)
    return likely;
  for (guint i = 0; i < self->n_columns; i++)
    if (self->columns[i].event.name == interned)
      return i;
  return NO_COLUMN;
}

/* An application's own event has no unit until it is declared, and no numbers either. */
static void
adopt_unit (PerfdColumn *column, const PerfdEvent *event, PerfdRowBudget *budget)
{
  if (column->total.count > 0 || column->event.unit == event->unit || budget->used >= budget->limit)
    return;
  g_ref_string_release (column->event.unit);
  column->event.unit = g_ref_string_acquire (event->unit);
  column->event.scale = event->scale;
  charge_text (budget, event->unit);
}

static void
match_columns (PerfdRow *self, const PerfdSchema *schema, PerfdRowBudget *budget)
{
  guint room = budget->used < budget->limit ? MAX_COLUMNS - self->n_columns : 0;
  guint n_new = 0;

  for (guint i = 0; i < schema->n_events; i++)
    {
      self->column_of[i] = find_column (self, schema->events[i].name, i);
      if (self->column_of[i] == NO_COLUMN)
        n_new++;
      else
        adopt_unit (&self->columns[self->column_of[i]], &schema->events[i], budget);
    }
  self->schema_serial = schema->serial;

  n_new = MIN (n_new, room);
  if (n_new > 0)
    self->columns = g_renew (PerfdColumn, self->columns, self->n_columns + n_new);

  for (guint i = 0; n_new > 0; i++)
    if (self->column_of[i] == NO_COLUMN)
      {
        const PerfdEvent *event = &schema->events[i];
        PerfdColumn *column = &self->columns[self->n_columns];

        *column = (PerfdColumn){ .event = { g_ref_string_acquire (event->name),
                                            g_ref_string_acquire (event->unit), event->scale } };
        charge_column (budget, column);
        self->column_of[i] = self->n_columns++;
        n_new--;
      }
}

static gboolean
note_input (const char *event, guint64 *value, gpointer user_data)
{
  Trial *trial = user_data;
  int index = perfd_schema_find (trial->result->schema, event);

  /* A metric that misses an input starts again with another mode's events. */
  if (index < 0 || !perfd_values_have (&trial->result->total, index) ||
      trial->recipe.n_inputs == PERFD_MAX_INPUTS)
    {
      trial->recipe.n_inputs = 0;
      return FALSE;
    }

  trial->recipe.inputs[trial->recipe.n_inputs++] = index;
  *value = 1;
  return TRUE;
}

/* The library alone knows what a metric is made of, so we watch what it asks
 * for. Multiplexing varies which events have numbers, hence several are kept. */
static const Recipes *
get_recipes (const PerfdResult *result)
{
  static Recipes cache[61];
  guint64 have = result->total.have;
  Recipes *found = &cache[(result->schema->serial + have) % G_N_ELEMENTS (cache)];

  if (G_LIKELY (found->schema_serial == result->schema->serial && found->have == have))
    return found;

  *found = (Recipes){ result->schema->serial, have };
  for (guint i = 0, n = perfd_get_n_metrics (); i < n; i++)
    {
      Trial trial = { result, { .metric = i } };
      double unused;

      if (perfq_metric_compute (perfq_list_metrics ()[i], 1, note_input, &trial, &unused))
        found->recipes[found->n_recipes++] = trial.recipe;
    }
  return found;
}

static inline void
add_saturating (guint64 *sum, guint64 value)
{
  if (!g_uint64_checked_add (sum, *sum, value))
    *sum = G_MAXUINT64;
}

static inline void
add_to_sums (PerfdSums *sums, guint64 value)
{
  sums->count++;
  add_saturating (&sums->sum, value);
  sums->max = MAX (sums->max, value);
}

static void
add_metrics (PerfdRow *self, const PerfdResult *result)
{
  const Recipes *recipes = get_recipes (result);

  for (guint i = 0; i < recipes->n_recipes; i++)
    {
      const Recipe *recipe = &recipes->recipes[i];
      PerfdMetricSums *sums = &self->metrics[recipe->metric];

      sums->count++;
      add_saturating (&sums->wall_ns, result->wall_ns);
      for (guint j = 0; j < recipe->n_inputs; j++)
        add_saturating (&sums->inputs[j], result->total.values[recipe->inputs[j]]);
    }
}

static inline void
add_to_column (PerfdColumn *column, const PerfdResult *result, guint index)
{
  guint8 status = result->total.status[index];

  column->last_status = status;
  if (perfd_values_have (&result->total, index))
    {
      add_to_sums (&column->total, result->total.values[index]);
      column->flags |= result->total.flags[index];
      column->n_scaled += status == PERF_EVENT_STATUS_SCALED;
      column->n_partial += status == PERF_EVENT_STATUS_PARTIAL;
    }
  if (perfd_values_have (&result->self, index))
    add_to_sums (&column->self, result->self.values[index]);
}

void
perfd_row_add (PerfdRow *self, const PerfdResult *result, PerfdRowBudget *budget)
{
  guint bucket = 0;

  if (G_UNLIKELY (self->schema_serial != result->schema->serial))
    match_columns (self, result->schema, budget);
  for (guint i = 0; i < result->schema->n_events; i++)
    if (G_LIKELY (self->column_of[i] != NO_COLUMN))
      add_to_column (&self->columns[self->column_of[i]], result, i);
  add_metrics (self, result);

  add_saturating (&self->estimated_count, result->sample_every);
  self->first_ns = MIN (self->first_ns, result->start_ns);
  self->last_ns = MAX (self->last_ns, result->start_ns);
  add_to_sums (&self->wall, result->wall_ns);
  self->wall_min = MIN (self->wall_min, result->wall_ns);
  budget->used += perfd_histogram_add (&self->histogram, result->wall_ns);

  while (bucket < PERFD_N_BOUNDS && result->wall_ns > perfd_row_bounds[bucket])
    bucket++;
  if (bucket < PERFD_N_BOUNDS)
    self->buckets[bucket]++;
}
