/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-sample.h"

PqParts
pq_parts_divide (double wall_ns, double running_ns, double delayed_ns)
{
  float running = running_ns > 0 ? (float) MIN (running_ns / wall_ns, 1) : 0;
  float delayed = delayed_ns > 0 ? (float) MIN (delayed_ns / wall_ns, 1 - running) : 0;

  return (PqParts){ running, delayed, 1 - running - delayed };
}

double
pq_parts_weigh (PqParts shares, PqParts factors)
{
  /* So that factors of 1 give exactly 1. */
  return factors.rest + shares.running * (double) (factors.running - factors.rest) +
         shares.delayed * (double) (factors.delayed - factors.rest);
}

PqSample *
pq_sample_new (void)
{
  PqSample *self = g_new0 (PqSample, 1);

  self->batch_size = 1;
  self->walls = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->shares = g_array_new (FALSE, FALSE, sizeof (PqParts));
  return self;
}

void
pq_sample_free (PqSample *self)
{
  for (guint i = 0; i < self->n_batches; i++)
    pq_row_free (self->batches[i]);
  g_array_unref (self->walls);
  g_array_unref (self->shares);
  g_clear_pointer (&self->sorted, g_array_unref);
  g_free (self);
}

static void
double_batches (PqSample *self)
{
  for (gsize i = 0; i < PQ_MAX_BATCHES / 2; i++)
    {
      g_autoptr (PqRow) second = self->batches[2 * i + 1];

      self->batches[i] = self->batches[2 * i];
      pq_row_add_row (self->batches[i], second);
    }
  self->n_batches = PQ_MAX_BATCHES / 2;
  self->batch_size *= 2;
}

static double
get_time (const PqResult *result, const char *event)
{
  return (double) pq_result_get (result, &(PqField){ .kind = PQ_FIELD_EVENT, .name = event }, FALSE)
      .number;
}

void
pq_sample_add (PqSample *self, const PqResult *result, PqRowBudget *budget)
{
  PqParts shares = pq_parts_divide ((double) result->wall_ns, get_time (result, PQ_RUNNING_EVENT),
                                    get_time (result, PQ_DELAY_EVENT));

  if (self->walls->len == PQ_MAX_BATCHES * self->batch_size)
    double_batches (self);
  if (self->walls->len == self->n_batches * self->batch_size)
    self->batches[self->n_batches++] = pq_row_new (&(PqRow){ 0 });

  pq_row_add_result (self->batches[self->n_batches - 1], result, budget);
  g_array_append_val (self->walls, result->wall_ns);
  g_array_append_val (self->shares, shares);
}

static int
compare_walls (gconstpointer a, gconstpointer b)
{
  guint64 left = *(const guint64 *) a;
  guint64 right = *(const guint64 *) b;

  return (left > right) - (left < right);
}

static void
sort_walls (PqSample *self)
{
  self->sorted = g_array_copy (self->walls);
  g_array_sort (self->sorted, compare_walls);
}

PqSample *
pq_sample_new_scaled (const PqSample *self, PqParts factors)
{
  PqSample *scaled = pq_sample_new ();

  scaled->batch_size = self->batch_size;
  for (guint i = 0; i < self->walls->len; i++)
    {
      double factor = pq_parts_weigh (g_array_index (self->shares, PqParts, i), factors);
      guint64 wall_ns =
          (guint64) (g_array_index (self->walls, guint64, i) * (long double) CLAMP (factor, 0, 1));

      g_array_append_val (scaled->walls, wall_ns);
    }
  sort_walls (scaled);
  return scaled;
}

PqRow *
pq_sample_finish (PqSample *self, const PqRow *key)
{
  PqRow *row = pq_row_new (key);

  g_assert (self->n_batches > 0);
  for (guint i = 0; i < self->n_batches; i++)
    pq_row_add_row (row, self->batches[i]);

  sort_walls (self);
  row->wall_p50_ns = pq_sample_get_quantile (self, 0.5);
  row->wall_p95_ns = pq_sample_get_quantile (self, 0.95);
  row->wall_p99_ns = pq_sample_get_quantile (self, 0.99);
  return row;
}

guint64
pq_sample_get_quantile (const PqSample *self, double share)
{
  /* Rounding must not make 0.95 of 100 a little more than 95. */
  double rank = ceil (share * self->sorted->len - 1e-6);

  return g_array_index (self->sorted, guint64, (guint) CLAMP (rank, 1, self->sorted->len) - 1);
}

/* How many independent results the sample is worth for this quantile. It is fewer than it has if
 * the slow ones came together. */
static double
count_independent (const PqSample *self, double share)
{
  guint64 quantile = pq_sample_get_quantile (self, share);
  double n = self->walls->len;
  guint n_batches = (self->walls->len - 1) / self->batch_size + 1;
  double sizes[PQ_MAX_BATCHES] = { 0 };
  double slow[PQ_MAX_BATCHES] = { 0 };
  double all = 0;
  double squares = 0;

  for (guint i = 0; i < self->walls->len; i++)
    {
      gboolean is_slow = g_array_index (self->walls, guint64, i) > quantile;

      sizes[i / self->batch_size]++;
      slow[i / self->batch_size] += is_slow;
      all += is_slow;
    }

  for (guint i = 0; i < n_batches; i++)
    squares += pow (slow[i] - all * sizes[i] / n, 2);
  if (squares == 0)
    return n;
  return n * MIN (1, all * (1 - all / n) * (n_batches - 1) / n_batches / squares);
}

/* Wilson's interval for the share, which holds up near its ends. */
void
pq_sample_bound_quantile (const PqSample *self, double share, double z, double bounds[2])
{
  double weight = z * z / count_independent (self, share);
  double middle = (share + weight / 2) / (1 + weight);
  double reach = sqrt (weight * share * (1 - share) + weight * weight / 4) / (1 + weight);

  bounds[0] = (double) pq_sample_get_quantile (self, middle - reach);
  bounds[1] = (double) pq_sample_get_quantile (self, middle + reach + 1.0 / self->walls->len);
}

/* The chance that t is smaller in size than sqrt (@degrees) tan (@angle), which for whole degrees
 * is a finite series in the angle's cosine. */
static double
get_student_share (double angle, guint degrees)
{
  gboolean is_odd = degrees % 2 == 1;
  double cosine = cos (angle);
  double term = is_odd ? cosine : 1;
  double sum = 0;

  for (guint power = is_odd; power + 2 <= degrees; power += 2)
    {
      sum += term;
      term *= cosine * cosine * (power + 1) / (power + 2);
    }
  return is_odd ? (angle + sin (angle) * sum) / G_PI_2 : sin (angle) * sum;
}

double
pq_student_quantile (double probability, guint degrees)
{
  double low = 0;
  double high = G_PI_2;

  while (high - low > 1e-10)
    {
      double middle = (low + high) / 2;

      if (get_student_share (middle, degrees) < 1 - probability)
        low = middle;
      else
        high = middle;
    }
  return sqrt (degrees) * tan (low);
}
