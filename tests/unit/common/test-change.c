/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-change.h"

#define N_TRIALS 400

#define MS 1e6
#define SLICE_NS (3 * MS)
#define N_NAMES 8
#define N_REPEATS 60
#define N_PAIRS 200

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

/* Each of @walls is a result's wall time, and each of @counts its count of @event. */
static Side
make_counted_side (const guint64 *walls, const char *event, const guint64 *counts, guint n)
{
  static const guint8 zero;
  g_autoptr (PqSchema) schema = pq_schema_new (1);
  g_autoptr (GHashTable) texts = g_hash_table_new (NULL, NULL);
  PqRowBudget budget = { .limit = G_MAXSIZE, .texts = texts };
  PqSample *sample = pq_sample_new ();

  pq_schema_append (schema, event, "", 1);
  for (guint i = 0; i < n; i++)
    {
      const PqValues own = { &counts[i], &zero, &zero };

      pq_sample_add (
          sample,
          &(PqResult){
              .schema = schema, .wall_ns = walls[i], .sample_every = 1, .total = own, .self = own },
          &budget);
    }
  return (Side){ sample, pq_sample_finish (sample, &(PqRow){ "app", "name" }) };
}

static Side
make_side (const guint64 *values, guint n)
{
  return make_counted_side (values, "app-steps", values, n);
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

/* As measured on a shared virtual machine: its speed halves and recovers, and other programs come
 * and go, each of which takes a slice of time for every one that the queries get. */
typedef struct
{
  GRand *chance;
  double slowness;
  guint n_rivals;
  double state_left_ns;
  double slice_left_ns;
} Machine;

static Side
run_queries (Machine *self, double work_ns, double sleep_ns)
{
  guint64 walls[N_REPEATS], clocks[N_REPEATS];

  for (guint i = 0; i < N_REPEATS; i++)
    {
      double wall_ns, running_ns;

      if (self->state_left_ns <= 0)
        {
          self->slowness = g_rand_boolean (self->chance) ? 1 : 2;
          self->n_rivals = (guint) g_rand_int_range (self->chance, 0, 4);
          self->state_left_ns = g_rand_double_range (self->chance, 0, 2000 * MS);
        }
      running_ns = work_ns * self->slowness * g_rand_double_range (self->chance, 0.9, 1.1);
      wall_ns = running_ns + sleep_ns;
      for (self->slice_left_ns -= running_ns; self->slice_left_ns < 0;
           self->slice_left_ns += SLICE_NS)
        wall_ns += self->n_rivals * SLICE_NS;

      self->state_left_ns -= wall_ns;
      walls[i] = (guint64) wall_ns;
      clocks[i] = (guint64) running_ns;
    }
  return make_counted_side (walls, "task-clock", clocks, N_REPEATS);
}

/* Counts the pairs of runs in which a gate of +10% on @fields fails. The last name of the later run
 * does @factor times the work, and sleeps for @sleep_ns. */
static guint
count_failures (const char *const *fields, double factor, double sleep_ns)
{
  g_autoptr (GRand) chance = g_rand_new_with_seed (2);
  const PqChangeOptions runs = { .is_same_work = TRUE,
                                 .n_changes = N_NAMES * g_strv_length ((GStrv) fields),
                                 .machine_noise = PQ_DEFAULT_MACHINE_NOISE };
  guint n_failures = 0;

  for (guint pair = 0; pair < N_PAIRS; pair++)
    {
      Machine first = { chance }, second = { chance };
      gboolean fails = FALSE;

      for (guint name = N_NAMES; name-- > 0;)
        {
          double work_ns = 0.1 * MS * (1 << name);
          g_auto (Side) before = run_queries (&first, work_ns, 0);
          g_auto (Side) after = run_queries (&second, name == 0 ? factor * work_ns : work_ns,
                                             name == 0 ? sleep_ns : 0);

          for (const char *const *field = fields; *field != NULL; field++)
            {
              PqChange change = estimate_change (before, after, *field, runs);

              fails |= change.certainty >= PQ_CHANGE_CLEAR && change.percent > 10;
            }
        }
      n_failures += fails;
    }
  g_test_message ("%u of %u failed", n_failures, N_PAIRS);
  return n_failures;
}

static void
test_busy_machine (void)
{
  const char *const all[] = { "task-clock", "sum", "mean", "p50", "p95", "p99", "max", NULL };

  g_assert_cmpuint (count_failures (all, 1, 0), <=, N_PAIRS / 20);
}

static void
test_slowdown_on_busy_machine (void)
{
  g_assert_cmpuint (count_failures ((const char *[]){ "task-clock", NULL }, 5, 0), >=,
                    N_PAIRS * 19 / 20);
  g_assert_cmpuint (count_failures ((const char *[]){ "mean", NULL }, 1, 10 * MS), >=,
                    N_PAIRS * 19 / 20);
}

/* Each query of 100 has waited for 400, which is no news only if that was for a CPU. */
static void
test_run_delay (void)
{
  const guint64 quick[] = { 100, 100, 100, 100, 100 }, slow[] = { 500, 500, 500, 500, 500 };
  const guint64 none[] = { 0, 0, 0, 0, 0 }, waits[] = { 400, 400, 400, 400, 400 };
  const PqChangeOptions runs = { .is_same_work = TRUE, .machine_noise = 10 };
  g_auto (Side) before = make_counted_side (quick, "run-delay", none, 5);
  g_auto (Side) delayed = make_counted_side (slow, "run-delay", waits, 5);
  g_auto (Side) blocked = make_counted_side (slow, "run-delay", none, 5);

  for (const char *const *field = (const char *[]){ "mean", "p95", NULL }; *field != NULL; field++)
    {
      g_assert_cmpint (estimate_change (before, delayed, *field, runs).certainty, ==,
                       PQ_CHANGE_NOISE);
      g_assert_cmpint (estimate_change (before, blocked, *field, runs).certainty, ==,
                       PQ_CHANGE_CLEAR);
      g_assert_cmpint (estimate_change (before, delayed, *field, (PqChangeOptions){ 0 }).certainty,
                       ==, PQ_CHANGE_CLEAR);
    }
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
  g_test_add_func ("/change/the-same-program-passes-19-times-in-20", test_busy_machine);
  g_test_add_func ("/change/a-slower-one-fails-19-times-in-20", test_slowdown_on_busy_machine);
  g_test_add_func ("/change/only-a-run-may-blame-its-wait-for-a-cpu", test_run_delay);
  return g_test_run ();
}
