/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-sample.h"

PqSample *
pq_sample_new (void)
{
  PqSample *self = g_new0 (PqSample, 1);

  self->batch_size = 1;
  self->walls = g_array_new (FALSE, FALSE, sizeof (guint64));
  return self;
}

void
pq_sample_free (PqSample *self)
{
  for (guint i = 0; i < self->n_batches; i++)
    pq_row_free (self->batches[i]);
  g_array_unref (self->walls);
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

void
pq_sample_add (PqSample *self, const PqResult *result, PqRowBudget *budget)
{
  if (self->walls->len == PQ_MAX_BATCHES * self->batch_size)
    double_batches (self);
  if (self->walls->len == self->n_batches * self->batch_size)
    self->batches[self->n_batches++] = pq_row_new (&(PqRow){ 0 });

  pq_row_add_result (self->batches[self->n_batches - 1], result, budget);
  g_array_append_val (self->walls, result->wall_ns);
}

static int
compare_walls (gconstpointer a, gconstpointer b)
{
  guint64 left = *(const guint64 *) a;
  guint64 right = *(const guint64 *) b;

  return (left > right) - (left < right);
}

PqRow *
pq_sample_finish (PqSample *self, const PqRow *key)
{
  PqRow *row = pq_row_new (key);

  g_assert (self->n_batches > 0);
  for (guint i = 0; i < self->n_batches; i++)
    pq_row_add_row (row, self->batches[i]);

  self->sorted = g_array_copy (self->walls);
  g_array_sort (self->sorted, compare_walls);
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
  double slow[PQ_MAX_BATCHES] = { 0 };
  double all = 0;
  double squares = 0;

  for (guint i = 0; i < self->walls->len; i++)
    if (g_array_index (self->walls, guint64, i) > quantile)
      {
        slow[i / self->batch_size]++;
        all++;
      }

  for (guint i = 0; i < self->n_batches; i++)
    squares += pow (slow[i] - all * (double) self->batches[i]->count / n, 2);
  if (squares == 0)
    return n;
  return n * MIN (1, all * (1 - all / n) * (self->n_batches - 1) / self->n_batches / squares);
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
