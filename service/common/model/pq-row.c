/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-row.h"

#include "pq-metric.h"

/* What malloc and a hash table spend on one more item. */
#define OVERHEAD 48

#define DECADE(ns)                                                                                 \
  G_GUINT64_CONSTANT (ns), G_GUINT64_CONSTANT (ns) * 5 / 2, G_GUINT64_CONSTANT (ns) * 5

/* From 1 µs to 100 s. Exporters show them, so they stay as they are. */
const guint64 pq_row_bounds[PQ_N_BOUNDS] = {
  DECADE (1000),       DECADE (10000),       DECADE (100000),
  DECADE (1000000),    DECADE (10000000),    DECADE (100000000),
  DECADE (1000000000), DECADE (10000000000), G_GUINT64_CONSTANT (100000000000),
};

gpointer
pq_row_alloc (const PqRow *key, gsize size)
{
  PqRow *self = g_malloc0 (size);

  g_assert (size >= sizeof *self);
  *self = (PqRow){ g_strdup (key->app), g_strdup (key->name), key->uid, key->overflow };
  return self;
}

void
pq_row_free (PqRow *self)
{
  for (guint i = 0; i < self->n_events; i++)
    {
      g_ref_string_release ((char *) self->events[i].name);
      g_ref_string_release ((char *) self->events[i].unit);
    }
  g_clear_pointer (&self->histogram, pq_histogram_free);
  g_free (self->events);
  g_free (self->buckets);
  g_free (self->metrics);
  g_free ((char *) self->app);
  g_free ((char *) self->name);
  g_free (self);
}

void
pq_row_make_whole (PqRow *self)
{
  g_assert (self->count == 0);
  self->is_whole = TRUE;
  self->histogram = pq_histogram_new ();
  self->buckets = g_new0 (guint64, PQ_N_BOUNDS);
  self->n_buckets = PQ_N_BOUNDS;
}

static inline guint64
hash_word (guint64 hash, guint64 word)
{
  unsigned __int128 product = (unsigned __int128) (hash ^ word) * 0x9e3779b97f4a7c15U;

  return (guint64) product ^ (guint64) (product >> 64);
}

/* Eight bytes at a time: g_str_hash() of an SQL statement would cost more than all the rest. */
static inline guint64
hash_text (guint64 hash, const char *text)
{
  gsize length = strlen (text);
  guint64 word;

  for (; length >= 8; text += 8, length -= 8)
    {
      memcpy (&word, text, 8);
      hash = hash_word (hash, word);
    }
  for (word = 0; length > 0; length--)
    word = word << 8 | (guint8) *text++;
  return hash_word (hash, word);
}

guint
pq_row_hash (gconstpointer row)
{
  static gsize seed; /* random, so that names cannot be chosen to collide */
  const PqRow *self = row;

  if (g_once_init_enter (&seed))
    g_once_init_leave (&seed, (gsize) ((guint64) g_random_int () << 32 | g_random_int () | 1));
  return (guint) hash_text (hash_text (seed + self->uid, self->app), self->name);
}

gboolean
pq_row_equal (gconstpointer a, gconstpointer b)
{
  const PqRow *left = a;
  const PqRow *right = b;

  return left->uid == right->uid && left->overflow == right->overflow &&
         g_str_equal (left->name, right->name) && g_str_equal (left->app, right->app);
}

char *
pq_row_format_name_beside (const PqRow *self, const char *overflow_name)
{
  if (!self->overflow && g_str_equal (self->name + strspn (self->name, "\\"), overflow_name))
    return g_strconcat ("\\", self->name, NULL);
  return g_strdup (self->name);
}

char *
pq_row_format_name (const PqRow *self)
{
  return pq_row_format_name_beside (self, PQ_ROW_OTHER);
}

static void
charge_text (PqRowBudget *budget, const char *interned)
{
  if (g_hash_table_add (budget->texts, (char *) interned))
    budget->used += strlen (interned) + 2 * OVERHEAD;
}

static void
charge_event (PqRowBudget *budget, const PqRowEvent *event)
{
  budget->used += sizeof *event;
  charge_text (budget, event->name);
  charge_text (budget, event->unit);
}

static gsize
measure_whole_part (const PqRow *self)
{
  return self->n_buckets * sizeof (guint64) + self->n_metrics * sizeof (PqRowMetric) +
         pq_histogram_get_size (self->histogram) + 2 * OVERHEAD;
}

void
pq_row_charge (const PqRow *self, PqRowBudget *budget)
{
  budget->used += sizeof *self + strlen (self->app) + strlen (self->name) + 3 * OVERHEAD;
  if (self->is_whole)
    budget->used += measure_whole_part (self);
  for (guint i = 0; i < self->n_events; i++)
    charge_event (budget, &self->events[i]);
}

/* The events of one list lie side by side, so the search starts at @likely. */
static inline guint
find_interned_event (const PqRow *self, const char *name, guint likely)
{
  guint i = 0;

  if (G_LIKELY (likely < self->n_events && self->events[likely].name == name))
    return likely;
  while (i < self->n_events && self->events[i].name != name)
    i++;
  return i;
}

/* Adds those of @schema's events that the row lacks, as far as there is room. */
static void
adopt_events (PqRow *self, const PqSchema *schema, PqRowBudget *budget)
{
  PqRowEvent added[PQ_MAX_EVENTS];
  guint n = 0;

  if (budget->used >= budget->limit)
    return;

  for (guint i = 0; i < schema->n_events && self->n_events + n < PQ_ROW_MAX_EVENTS; i++)
    {
      const PqEvent *event = &schema->events[i];

      if (find_interned_event (self, event->name, i) < self->n_events)
        continue;
      added[n] = (PqRowEvent){ g_ref_string_acquire (event->name),
                               g_ref_string_acquire (event->unit), event->scale };
      charge_event (budget, &added[n++]);
    }
  self->events = g_renew (PqRowEvent, self->events, self->n_events + n);
  for (guint i = 0; i < n; i++)
    self->events[self->n_events++] = added[i];
}

/* An application's own event has no unit until it is declared, and no numbers either. */
static void
adopt_unit (PqRowEvent *own, const PqEvent *event, PqRowBudget *budget)
{
  if (own->total.count > 0 || budget->used >= budget->limit)
    return;

  g_ref_string_release ((char *) own->unit);
  own->unit = g_ref_string_acquire (event->unit);
  own->scale = event->scale;
  charge_text (budget, event->unit);
}

static void
add_to_whole_part (PqRow *self, const PqResult *result)
{
  guint bucket = 0;

  pq_row_add_metrics (self, result);
  pq_histogram_add (self->histogram, result->wall_ns);
  while (bucket < PQ_N_BOUNDS && result->wall_ns > pq_row_bounds[bucket])
    bucket++;
  if (bucket < PQ_N_BOUNDS)
    self->buckets[bucket]++;
}

void
pq_row_add_result (PqRow *self, const PqResult *result, PqRowBudget *budget)
{
  const PqValues total = result->total;
  const PqValues own = result->self;
  const PqSchema *schema = result->schema;

  for (guint i = 0, at = 0; i < schema->n_events; i++, at++)
    {
      at = find_interned_event (self, schema->events[i].name, at);
      if (G_UNLIKELY (at == self->n_events && at < PQ_ROW_MAX_EVENTS))
        adopt_events (self, schema, budget);
      if (G_UNLIKELY (at == self->n_events))
        continue;

      if (G_UNLIKELY (self->events[at].unit != schema->events[i].unit))
        adopt_unit (&self->events[at], &schema->events[i], budget);
      pq_row_event_add (&self->events[at], total.values[i], total.status[i], total.flags[i]);
      if (pq_values_have (&own, i))
        pq_sums_add (&self->events[at].self, own.values[i]);
    }

  if (self->count++ == 0 || result->start_ns < self->first_ns)
    self->first_ns = result->start_ns;
  self->last_ns = MAX (self->last_ns, result->start_ns);
  pq_add_saturating (&self->estimated_count, result->sample_every);
  pq_add_saturating (&self->wall_sum_ns, result->wall_ns);
  self->wall_max_ns = MAX (self->wall_max_ns, result->wall_ns);

  if (self->is_whole)
    {
      budget->used -= measure_whole_part (self);
      add_to_whole_part (self, result);
      budget->used += measure_whole_part (self);
    }
}

void
pq_row_find_percentiles (PqRow *self)
{
  guint64 found[3];

  g_assert (self->histogram != NULL);
  pq_histogram_get_percentiles (self->histogram, (const guint[]){ 50, 95, 99 }, 3, found);
  self->wall_min_ns = self->histogram->min;
  self->wall_p50_ns = found[0];
  self->wall_p95_ns = found[1];
  self->wall_p99_ns = found[2];
}

PqRowEvent *
pq_row_find_event (const PqRow *self, const char *name)
{
  for (guint i = 0; i < self->n_events; i++)
    if (*self->events[i].name == *name && g_str_equal (self->events[i].name, name))
      return &self->events[i];
  return NULL;
}

typedef void (*Operation) (guint64 *sum, guint64 value);

static void
subtract_saturating (guint64 *sum, guint64 value)
{
  *sum -= MIN (*sum, value);
}

static void
combine_wall (PqRow *self, const PqRow *other, Operation operation)
{
  operation (&self->count, other->count);
  operation (&self->estimated_count, other->estimated_count);
  operation (&self->wall_sum_ns, other->wall_sum_ns);
  for (guint i = 0; i < MIN (self->n_buckets, other->n_buckets); i++)
    operation (&self->buckets[i], other->buckets[i]);
}

static void
combine_event (PqRowEvent *self, const PqRowEvent *other, Operation operation)
{
  operation (&self->total.count, other->total.count);
  operation (&self->total.sum, other->total.sum);
  operation (&self->self.count, other->self.count);
  operation (&self->self.sum, other->self.sum);
  operation (&self->n_scaled, other->n_scaled);
  operation (&self->n_partial, other->n_partial);
}

void
pq_row_add_wall (PqRow *self, const PqRow *other)
{
  if (self->buckets == NULL)
    {
      self->buckets = g_new0 (guint64, other->n_buckets);
      self->n_buckets = other->n_buckets;
    }
  combine_wall (self, other, pq_add_saturating);
  self->wall_max_ns = MAX (self->wall_max_ns, other->wall_max_ns);
}

PqRowEvent *
pq_row_add_event (PqRow *self, const PqRowEvent *event)
{
  PqRowEvent *own = pq_row_find_event (self, event->name);

  if (own == NULL)
    {
      self->events = g_renew (PqRowEvent, self->events, self->n_events + 1);
      own = &self->events[self->n_events++];
      *own = (PqRowEvent){ g_ref_string_new_intern (event->name),
                           g_ref_string_new_intern (event->unit), event->scale };
    }

  /* An application's own event has no unit until it is declared, and no numbers either. */
  if (own->total.count == 0 && !g_str_equal (own->unit, event->unit))
    {
      g_ref_string_release ((char *) own->unit);
      own->unit = g_ref_string_new_intern (event->unit);
      own->scale = event->scale;
    }

  combine_event (own, event, pq_add_saturating);
  own->total.max = MAX (own->total.max, event->total.max);
  own->self.max = MAX (own->self.max, event->self.max);
  own->flags |= event->flags;
  own->missing = own->missing ?: event->missing;
  return own;
}

void
pq_row_add_row (PqRow *self, const PqRow *other)
{
  if (self->count == 0 || other->first_ns < self->first_ns)
    self->first_ns = other->first_ns;
  self->last_ns = MAX (self->last_ns, other->last_ns);
  pq_row_add_wall (self, other);
  for (guint i = 0; i < other->n_events; i++)
    pq_row_add_event (self, &other->events[i]);
}

PqRow *
pq_row_new_gain (const PqRow *now, const PqRow *before)
{
  PqRow *self = pq_row_new (now);

  /* Within one life of a row its first time can only move back, when a long query ends. */
  if (before != NULL && (now->first_ns > before->first_ns || now->count < before->count ||
                         now->wall_sum_ns < before->wall_sum_ns))
    before = NULL;

  pq_row_add_wall (self, now);
  self->first_ns = now->first_ns;
  self->last_ns = now->last_ns;
  self->wall_max_ns = 0;
  if (before != NULL)
    combine_wall (self, before, subtract_saturating);

  self->events = g_memdup2 (now->events, now->n_events * sizeof (PqRowEvent));
  self->n_events = now->n_events;
  for (guint i = 0; i < self->n_events; i++)
    {
      PqRowEvent *gain = &self->events[i];
      const PqRowEvent *earlier = before != NULL ? pq_row_find_event (before, gain->name) : NULL;

      g_ref_string_acquire ((char *) gain->name);
      g_ref_string_acquire ((char *) gain->unit);
      gain->missing = 0;
      if (earlier != NULL)
        combine_event (gain, earlier, subtract_saturating);
    }
  return self;
}

long double
pq_row_event_aggregate (const PqRowEvent *self, PqAggregate aggregate, gboolean use_self)
{
  const PqSums *sums = use_self ? &self->self : &self->total;

  if (sums->count == 0)
    return NAN;
  if (aggregate == PQ_AGGREGATE_MAX)
    return (long double) sums->max * self->scale;
  if (aggregate == PQ_AGGREGATE_MEAN)
    return (long double) sums->sum * self->scale / sums->count;

  /* Queries that overlap have each counted the same work of the machine. */
  return self->flags & PERF_EVENT_FLAGS_MACHINE_WIDE ? NAN : (long double) sums->sum * self->scale;
}

static PqValue
get_event_value (const PqRow *self, const char *name, PqAggregate aggregate, gboolean use_self)
{
  const PqRowEvent *event = pq_row_find_event (self, name);
  PqValue value;
  gboolean has_gaps;

  if (event == NULL || (aggregate == PQ_AGGREGATE_MAX && !self->is_whole))
    return PQ_NO_VALUE;
  value = (PqValue){ pq_row_event_aggregate (event, aggregate, use_self), .flags = event->flags };
  if (isnan (value.number))
    return PQ_NO_VALUE;

  /* Results without a number leave a sum or a maximum short, and make a mean an estimate. */
  has_gaps = (use_self ? event->self.count : event->total.count) < self->count;
  if (event->n_partial > 0 || (has_gaps && aggregate != PQ_AGGREGATE_MEAN))
    value.status = PERF_EVENT_STATUS_PARTIAL;
  else if (event->n_scaled > 0 || has_gaps)
    value.status = PERF_EVENT_STATUS_SCALED;
  return value;
}

PqValue
pq_row_get (const PqRow *self, const PqField *field, PqAggregate aggregate, gboolean use_self)
{
  const guint64 percentiles[] = { self->wall_p50_ns, self->wall_p95_ns, self->wall_p99_ns };

  switch (field->kind)
    {
    case PQ_FIELD_EVENT:
      return get_event_value (self, field->name, aggregate, use_self);
    case PQ_FIELD_METRIC:
      return pq_row_get_metric (self, field->name);
    case PQ_FIELD_COUNT:
      return (PqValue){ self->count };
    case PQ_FIELD_SUM:
      return (PqValue){ self->wall_sum_ns };
    case PQ_FIELD_WALL:
    case PQ_FIELD_MEAN:
      return (PqValue){ (long double) self->wall_sum_ns / self->count };
    case PQ_FIELD_MAX:
      return self->is_whole || self->wall_max_ns > 0 ? (PqValue){ self->wall_max_ns } : PQ_NO_VALUE;
    default:
      return self->is_whole || self->wall_p99_ns > 0
                 ? (PqValue){ percentiles[field->kind - PQ_FIELD_P50] }
                 : PQ_NO_VALUE;
    }
}
