/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-change.h"

#define N_TRIALS 400

typedef struct
{
  PqSample *sample;
  PqRow *row;
} Side;

static void
side_clear (Side *self)
{
  pq_sample_free (self->sample);
  pq_row_free (self->row);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, side_clear)

/* Each value is a result's wall time, and its count of "app-steps". */
static Side
make_side (const guint64 *values, guint n)
{
  static const guint8 zero;
  g_autoptr (PqSchema) schema = pq_schema_new (1);
  g_autoptr (GHashTable) texts = g_hash_table_new (NULL, NULL);
  PqRowBudget budget = { .limit = G_MAXSIZE, .texts = texts };
  PqSample *sample = pq_sample_new ();

  pq_schema_append (schema, "app-steps", "", 1);
  for (guint i = 0; i < n; i++)
    {
      const PqValues own = { &values[i], &zero, &zero };

      pq_sample_add (sample,
                     &(PqResult){ .schema = schema,
                                  .wall_ns = values[i],
                                  .sample_every = 1,
                                  .total = own,
                                  .self = own },
                     &budget);
    }
  return (Side){ sample, pq_sample_finish (sample, &(PqRow){ "app", "name" }) };
}

#define SIDE(...)                                                                                  \
  make_side ((const guint64[]){ __VA_ARGS__ }, G_N_ELEMENTS (((const guint64[]){ __VA_ARGS__ })))

static PqChange
estimate_change (Side before, Side after, const char *name, PqChangeOptions options)
{
  PqField field;

  g_assert_true (pq_field_parse (&field, name, TRUE, NULL));
  return pq_change_estimate ((PqEvidence){ before.row, before.sample },
                             (PqEvidence){ after.row, after.sample }, &field, &options);
}

static void
test_student (void)
{
  g_assert_cmpfloat_with_epsilon (pq_student_quantile (0.05, 1), 12.706, 0.001);
  g_assert_cmpfloat_with_epsilon (pq_student_quantile (0.05, 2), 4.303, 0.001);
  g_assert_cmpfloat_with_epsilon (pq_student_quantile (0.05, 5), 2.571, 0.001);
  g_assert_cmpfloat_with_epsilon (pq_student_quantile (0.001, 10), 4.587, 0.001);
  g_assert_cmpfloat_with_epsilon (pq_student_quantile (0.05, 60), 2.000, 0.001);
}

/* Each mean has a variance of 50, so the difference's error is 10, with 8 degrees of freedom. */
static void
test_interval_of_mean (void)
{
  g_auto (Side) before = SIDE (80, 90, 100, 110, 120);
  g_auto (Side) after = SIDE (120, 130, 140, 150, 160);
  PqChange change = estimate_change (before, after, "mean", (PqChangeOptions){ 0 });
  g_autofree char *text = pq_change_format (&change);

  g_assert_cmpfloat_with_epsilon (change.low, 40 - 23.06, 0.01);
  g_assert_cmpstr (text, ==, "+40.0% (+17..+63%)");

  change = estimate_change (before, after, "sum", (PqChangeOptions){ 0 });
  g_assert_cmpfloat_with_epsilon (change.high, 5 * (40 + 23.06), 0.05);
  change = estimate_change (before, after, "mean", (PqChangeOptions){ .n_changes = 50 });
  g_assert_cmpint (change.certainty, ==, PQ_CHANGE_NOISE);
}

static void
test_stall (void)
{
  const PqChangeOptions runs = { .is_same_work = TRUE, .n_changes = 100, .machine_noise = 100 };
  g_auto (Side) before = SIDE (100, 110, 90, 105, 95, 100);
  g_auto (Side) stalled = SIDE (100, 110, 90, 105, 95, 90000);
  g_auto (Side) both = SIDE (1000, 1100, 900, 1050, 950, 90000);

  for (const char *const *field = (const char *[]){ "mean", "p95", "max", NULL }; *field != NULL;
       field++)
    {
      g_assert_cmpint (estimate_change (before, stalled, *field, runs).certainty, ==,
                       PQ_CHANGE_NOISE);
      g_assert_cmpint (estimate_change (before, both, *field, runs).certainty, ==, PQ_CHANGE_CLEAR);
    }
}

static void
test_same_work (void)
{
  const PqChangeOptions runs = { .is_same_work = TRUE, .n_changes = 1000, .machine_noise = 100 };
  g_auto (Side) one = SIDE (10);
  g_auto (Side) more = SIDE (12);
  g_auto (Side) varied = SIDE (10, 5000, 70, 300);
  g_auto (Side) one_worse = SIDE (10, 5000, 7000, 300);
  g_auto (Side) longer = SIDE (6000, 90000, 7000, 8000, 5000);
  g_auto (Side) random = SIDE (900, 40, 6000, 20);

  g_assert_cmpint (estimate_change (one, more, "app-steps", runs).certainty, ==, PQ_CHANGE_EXACT);
  g_assert_cmpint (estimate_change (varied, one_worse, "app-steps", runs).certainty, ==,
                   PQ_CHANGE_EXACT);
  g_assert_cmpint (estimate_change (varied, longer, "app-steps", runs).certainty, ==,
                   PQ_CHANGE_EXACT);
  g_assert_cmpint (estimate_change (varied, random, "app-steps", runs).certainty, ==,
                   PQ_CHANGE_NOISE);
  g_assert_cmpint (estimate_change (one, more, "mean", runs).certainty, ==, PQ_CHANGE_FEW_ROWS);
  g_assert_cmpint (estimate_change (one, more, "app-steps", (PqChangeOptions){ 0 }).certainty, ==,
                   PQ_CHANGE_FEW_ROWS);
}

/* Skewed times, on a machine whose speed changes every twenty results. */
static Side
draw_side (GRand *chance, double factor)
{
  guint64 values[400];
  double speed = 1;

  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    {
      if (i % 20 == 0)
        speed = g_rand_double_range (chance, 1, 2);
      values[i] = (guint64) (factor * speed * 1000 * (1 - 0.2 * log (1 - g_rand_double (chance))));
    }
  return make_side (values, G_N_ELEMENTS (values));
}

static void
test_coverage (gconstpointer field)
{
  g_autoptr (GRand) chance = g_rand_new_with_seed (1);
  guint n_false = 0;
  guint n_found = 0;

  for (guint i = 0; i < N_TRIALS; i++)
    {
      g_auto (Side) before = draw_side (chance, 1);
      g_auto (Side) same = draw_side (chance, 1);
      g_auto (Side) slower = draw_side (chance, 1.5);

      n_false += estimate_change (before, same, field, (PqChangeOptions){ 0 }).certainty !=
                 PQ_CHANGE_NOISE;
      n_found += estimate_change (before, slower, field, (PqChangeOptions){ 0 }).low > 0;
    }

  /* One in twenty, and two standard errors of that. */
  g_test_message ("%u false, %u found", n_false, n_found);
  g_assert_cmpuint (n_false, <=, N_TRIALS / 20 + 9);
  g_assert_cmpuint (n_found, >=, N_TRIALS * 9 / 10);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/change/quantiles-of-t-are-those-of-the-tables", test_student);
  g_test_add_func ("/change/interval-of-a-mean-is-welchs", test_interval_of_mean);
  g_test_add_func ("/change/a-stall-neither-makes-nor-hides-a-slowdown", test_stall);
  g_test_add_func ("/change/steps-of-the-same-work-are-exact", test_same_work);
  g_test_add_data_func ("/change/intervals-hold-for-dependent-results/mean", "mean", test_coverage);
  g_test_add_data_func ("/change/intervals-hold-for-dependent-results/p50", "p50", test_coverage);
  g_test_add_data_func ("/change/intervals-hold-for-dependent-results/p95", "p95", test_coverage);
  return g_test_run ();
}
