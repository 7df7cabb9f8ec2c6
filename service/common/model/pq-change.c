/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-change.h"

#define RISK 0.05

/* Fewer results on each side can fall wholly apart by chance. */
#define MIN_APART 5

/* The time that a query spends off the CPU follows the machine's speed by about this much. */
#define WAITING_SHARE 0.25

/* Where it was not counted, a query may have waited for a CPU this many times as long as it ran. */
#define MAX_RIVALS 3

/* The batches of a longer period show most of how the machine's speed drifts. */
#define DRIFT_NS 10e9

/* A figure for each batch that has one. */
typedef struct
{
  guint n;
  double values[PQ_MAX_BATCHES];
  double weights[PQ_MAX_BATCHES];
} Series;

/* The variance of an estimate, and how well that is known. */
typedef struct
{
  double variance;
  guint degrees;
} Spread;

static gboolean
is_wall_time (const PqField *field)
{
  return field->kind != PQ_FIELD_EVENT && field->kind != PQ_FIELD_METRIC;
}

static PqValue
get_value (const PqRow *row, const PqField *field, gboolean use_self)
{
  return row != NULL ? pq_row_get (row, field, PQ_AGGREGATE_MEAN, use_self) : PQ_NO_VALUE;
}

/* A batch's sum is scaled up to stand for the whole. */
static Series
list_batches (PqEvidence side, const PqField *field, gboolean use_self)
{
  Series series = { 0 };

  for (guint i = 0; i < side.sample->n_batches; i++)
    {
      const PqRow *batch = side.sample->batches[i];
      double value = (double) get_value (batch, field, use_self).number;

      if (isnan (value))
        continue;
      if (field->kind == PQ_FIELD_SUM)
        value *= (double) side.row->count / (double) batch->count;
      series.values[series.n] = value;
      series.weights[series.n++] = (double) batch->count;
    }
  return series;
}

/* Of the weighted mean, for two batches or more. */
static Spread
measure_spread (const Series *series)
{
  double weight = 0;
  double sum = 0;
  double squares = 0;

  for (guint i = 0; i < series->n; i++)
    {
      weight += series->weights[i];
      sum += series->weights[i] * series->values[i];
    }
  for (guint i = 0; i < series->n; i++)
    squares += pow (series->weights[i] / weight * (series->values[i] - sum / weight), 2);
  return (Spread){ squares * series->n / (series->n - 1), series->n - 1 };
}

/* As in Welch's test. */
static Spread
add_spreads (Spread a, Spread b)
{
  double variance = a.variance + b.variance;
  double doubt = pow (a.variance, 2) / a.degrees + pow (b.variance, 2) / b.degrees;

  if (doubt == 0)
    return (Spread){ variance, a.degrees + b.degrees };
  return (Spread){ variance, MAX ((guint) (variance * variance / doubt), 1) };
}

/* Whether the same work gives the same count. The kernel's instructions include interrupts. */
static gboolean
is_steady (const PqField *field, const PqChange *change)
{
  if (field->kind != PQ_FIELD_EVENT ||
      MAX (change->before.status, change->after.status) != PERF_EVENT_STATUS_COUNTED)
    return FALSE;
  if (g_str_has_prefix (field->name, "app-"))
    return !g_str_equal (field->unit, "ns");
  return g_str_equal (field->name, "instructions:u") ||
         (g_str_equal (field->name, "instructions") &&
          (change->before.flags & change->after.flags & PERF_EVENT_FLAGS_USER_ONLY));
}

/* Whether a busy neighbour changes it. */
static gboolean
follows_machine (const PqField *field)
{
  static const char *const words[] = { "cycles", "cache", "miss", "switches", "migrations" };

  if (field->kind != PQ_FIELD_EVENT || g_str_equal (field->unit, "ns"))
    return TRUE;
  for (guint i = 0; i < G_N_ELEMENTS (words) && !g_str_has_prefix (field->name, "app-"); i++)
    if (strstr (field->name, words[i]) != NULL)
      return TRUE;
  return FALSE;
}

/* NAN if the row lacks the event. */
static double
get_mean_time (const PqRow *row, const char *event)
{
  return (double) get_value (row, &(PqField){ .kind = PQ_FIELD_EVENT, .name = event }, FALSE)
      .number;
}

static PqParts
divide_wall (const PqRow *row)
{
  return pq_parts_divide ((double) row->wall_sum_ns / (double) row->count,
                          get_mean_time (row, PQ_RUNNING_EVENT),
                          get_mean_time (row, PQ_DELAY_EVENT));
}

/* How much slower the machine may have made one side than the other, in a way that no batch shows.
 * 1 is twice as slow. */
static double
get_machine_noise (const PqRow *before, const PqRow *after, const PqChangeOptions *options)
{
  double length_ns =
      (double) MIN (before->last_ns - before->first_ns, after->last_ns - after->first_ns);

  if (!options->is_same_work && length_ns > DRIFT_NS)
    return options->machine_noise / 100 * sqrt (DRIFT_NS / length_ns);
  return options->machine_noise / 100;
}

/* What would be left of each part of the wall times of @row, on the other side's machine at its
 * best. Two runs wait for a CPU as their neighbours make them, but a service's waits are news. */
static PqParts
discount_wall (const PqRow *row, double noise, const PqChangeOptions *options)
{
  PqParts shares = divide_wall (row);
  double waiting = 1 / (1 + WAITING_SHARE * noise);
  PqParts factors = { (float) (1 / (1 + noise)), (float) waiting, (float) waiting };

  if (!options->is_same_work)
    return factors;

  factors.delayed = 0;
  if (isnan (get_mean_time (row, PQ_DELAY_EVENT)) && shares.rest > 0)
    factors.rest *= (float) MAX (1 - MAX_RIVALS * noise * shares.running / shares.rest, 0);
  return factors;
}

/* The same for the mean of @field. */
static double
discount_mean (const PqRow *row, const PqField *field, double noise, const PqChangeOptions *options)
{
  if (is_wall_time (field))
    return MAX (pq_parts_weigh (divide_wall (row), discount_wall (row, noise, options)), 0.01);
  return follows_machine (field) ? 1 / (1 + noise) : 1;
}

/* Chance would move some batches the other way. Unless they are @paired, each is set against all
 * of the other side. */
static gboolean
moves_one_way (const Series *before, const Series *after, gboolean paired)
{
  gboolean rises = FALSE;
  gboolean falls = FALSE;

  for (guint i = 0; i < before->n; i++)
    for (guint j = 0; j < after->n; j++)
      if (!paired || i == j)
        {
          rises |= after->values[j] > before->values[i];
          falls |= after->values[j] < before->values[i];
        }
  return !(rises && falls);
}

static void
set_interval (PqChange *self, double low, double high)
{
  self->low = MAX (low, (double) -self->before.number);
  self->high = high;
  self->low_percent = self->low * 100 / (double) self->before.number;
  self->high_percent = self->high * 100 / (double) self->before.number;
  self->certainty = low <= 0 && high >= 0 ? PQ_CHANGE_NOISE : PQ_CHANGE_CLEAR;
}

static void
set_exact (PqChange *self, double difference)
{
  set_interval (self, difference, difference);
  self->certainty = PQ_CHANGE_EXACT;
}

static double
find_extreme (const Series *series, double sign)
{
  double extreme = -INFINITY;

  for (guint i = 0; i < series->n; i++)
    extreme = MAX (extreme, sign * series->values[i]);
  return sign * extreme;
}

/* Two series, and what is known of how they differ. */
typedef struct
{
  Series old;
  Series new;
  gboolean paired;
  gboolean can_stall;
  double least_variance;
  double risk;
} Contrast;

/* One end of the interval, the lower if @sign is -1, with the later side scaled by @factor. */
static double
find_bound (const PqChange *change, Contrast contrast, double factor, double sign)
{
  Series *later = &contrast.new;
  Spread spread;
  double bound;

  for (guint i = 0; i < later->n; i++)
    later->values[i] = factor * later->values[i] - (contrast.paired ? contrast.old.values[i] : 0);
  spread = measure_spread (later);
  if (!contrast.paired)
    spread = add_spreads (measure_spread (&contrast.old), spread);

  bound = (double) (factor * change->after.number - change->before.number) +
          sign * sqrt (spread.variance + contrast.least_variance) *
              pq_student_quantile (contrast.risk, spread.degrees);

  /* One stalled query makes the spread so wide that it would excuse any slowdown of the rest. */
  if (contrast.can_stall && MIN (contrast.old.n, later->n) >= MIN_APART)
    bound = sign * MIN (sign * bound,
                        sign * (find_extreme (later, sign) - find_extreme (&contrast.old, -sign)));
  return bound;
}

static void
bound_mean (PqChange *self,
            PqEvidence before,
            PqEvidence after,
            const PqField *field,
            const PqChangeOptions *options)
{
  double noise = get_machine_noise (before.row, after.row, options);
  double difference = (double) (self->after.number - self->before.number);
  gboolean is_repeated = options->is_same_work && is_steady (field, self) &&
                         before.row->estimated_count == before.row->count &&
                         after.row->estimated_count == after.row->count;
  Contrast contrast = {
    .old = list_batches (before, field, options->use_self),
    .new = list_batches (after, field, options->use_self),
    .paired = before.row->count == after.row->count &&is_repeated,
    .can_stall = is_wall_time (field) || g_str_equal (field->unit, "ns"),
    .risk = RISK / MAX (options->n_changes, 1),
  };

  /* Results that all have the same count could still have had one more or less. */
  if (field->kind == PQ_FIELD_EVENT && !is_steady (field, self))
    contrast.least_variance =
        pow (field->scale, 2) / (double) MIN (before.row->count, after.row->count);

  if (is_repeated &&
      (difference == 0 || moves_one_way (&contrast.old, &contrast.new, contrast.paired)))
    set_exact (self, difference);
  else if (MIN (contrast.old.n, contrast.new.n) >= 2)
    set_interval (
        self, find_bound (self, contrast, discount_mean (after.row, field, noise, options), -1),
        find_bound (self, contrast, 1 / discount_mean (before.row, field, noise, options), 1));
}

/* The slow results are those that have waited, so each is discounted by its own parts. */
static void
bound_quantile (PqChange *self,
                PqEvidence before,
                PqEvidence after,
                const PqField *field,
                const PqChangeOptions *options)
{
  static const double shares[] = { 0.5, 0.95, 0.99, 1 };
  double share = shares[field->kind - PQ_FIELD_P50];
  guint degrees = before.sample->n_batches + after.sample->n_batches - 2;
  /* The two sides' errors are added, and not their squares. */
  double z = pq_student_quantile (RISK / MAX (options->n_changes, 1), MAX (degrees, 1)) / G_SQRT2;
  double noise = get_machine_noise (before.row, after.row, options);
  g_autoptr (PqSample) best_before = NULL;
  g_autoptr (PqSample) best_after = NULL;
  double old[2], new[2], best[2];
  double slowness;

  if (MIN (before.row->count, after.row->count) < MIN_APART)
    return;

  best_before = pq_sample_new_scaled (before.sample, discount_wall (before.row, noise, options));
  best_after = pq_sample_new_scaled (after.sample, discount_wall (after.row, noise, options));
  slowness = (double) MAX (self->before.number, 1) /
             (double) MAX (pq_sample_get_quantile (best_before, share), 1);

  pq_sample_bound_quantile (before.sample, share, z, old);
  pq_sample_bound_quantile (after.sample, share, z, new);
  pq_sample_bound_quantile (best_after, share, z, best);
  set_interval (self, best[0] - old[1], new[1] * slowness - old[0]);
}

PqChange
pq_change_estimate (PqEvidence before,
                    PqEvidence after,
                    const PqField *field,
                    const PqChangeOptions *options)
{
  PqChange self = { get_value (before.row, field, options->use_self),
                    get_value (after.row, field, options->use_self),
                    PQ_CHANGE_UNKNOWN,
                    NAN,
                    NAN,
                    NAN,
                    NAN,
                    NAN };
  double difference = (double) (self.after.number - self.before.number);
  gboolean is_quantile = field->kind >= PQ_FIELD_P50;

  if (before.row == NULL || after.row == NULL)
    return self;
  if (isnan (difference) && (!is_quantile || (before.sample != NULL && after.sample != NULL)))
    return self;

  self.percent = difference == 0 ? 0 : (double) (difference * 100 / self.before.number);
  self.certainty = PQ_CHANGE_NO_ROWS;
  if (field->kind == PQ_FIELD_COUNT)
    set_exact (&self, difference);
  if (field->kind == PQ_FIELD_COUNT || before.sample == NULL || after.sample == NULL)
    return self;

  self.certainty = PQ_CHANGE_FEW_ROWS;
  if (is_quantile)
    bound_quantile (&self, before, after, field, options);
  else
    bound_mean (&self, before, after, field, options);
  return self;
}

static void
append_bound (GString *text, const char *before, double percent)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (text, before);
  g_string_append (text, g_ascii_formatd (digits, sizeof digits,
                                          fabs (percent) < 9.95 ? "%+.1f" : "%+.0f", percent));
}

char *
pq_change_format (const PqChange *self)
{
  gboolean is_counted = MAX (self->before.status, self->after.status) == PERF_EVENT_STATUS_COUNTED;
  g_autofree char *number = pq_format_quantity (self->percent, "%");
  GString *text = g_string_new (isnan (self->percent) ? "-" : "from 0");

  if (isfinite (self->percent))
    g_string_printf (text, "%s%s%s", is_counted ? "" : "~", self->percent > 0 ? "+" : "", number);
  if (self->low != self->high && isfinite (self->high_percent))
    {
      append_bound (text, " (", self->low_percent);
      append_bound (text, "..", self->high_percent);
      g_string_append (text, "%)");
    }

  if (self->certainty == PQ_CHANGE_NO_ROWS)
    g_string_append (text, " (no rows)");
  else if (self->certainty == PQ_CHANGE_FEW_ROWS && self->percent != 0)
    g_string_append (text, " (few rows)");
  else if (self->certainty == PQ_CHANGE_NOISE && self->percent != 0)
    g_string_append (text, " noise");
  return g_string_free (text, FALSE);
}

const char *
pq_certainty_to_string (PqCertainty certainty)
{
  static const char *const words[] = {
    "unknown", "no-rows", "few-rows", "noise", "clear", "exact"
  };

  return words[certainty];
}
