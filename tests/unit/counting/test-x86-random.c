/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Random lists, work, switches and rivals on the model. --seed repeats a run. */

#include "count.h"
#include "pmu-model.h"

#define US G_GUINT64_CONSTANT (1000)
#define N_LISTS 40
#define N_QUERIES 25

typedef struct
{
  guint by_status[PERF_EVENT_STATUS_NO_DESCRIPTORS + 1];
} Tally;

static guint
pick (guint n)
{
  return g_test_rand_int_range (0, (int) n);
}

/* Each quantity is listed once at most, so the model can tell what its counter saw. */
static char *
make_list (guint *listed)
{
  GString *list = g_string_new (pick (4) == 0 ? "topdown," : "");
  guint n_braced = 0;

  *listed = 0;
  for (guint n = 1 + pick (20); n > 0; n--)
    {
      Quantity quantity = pick (N_GENERIC);

      if (*listed >> quantity & 1)
        continue;
      *listed |= 1U << quantity;
      if (n_braced == 0 && pick (6) == 0 && (n_braced = 2 + pick (4)) > 0)
        g_string_append_c (list, '{');
      g_string_append (list, model_get_name (quantity));
      g_string_append (list, n_braced > 0 && --n_braced == 0 ? "}," : ",");
    }
  g_string_append (list, n_braced > 0 ? "}" : "");
  return g_string_free (list, FALSE);
}

/* From 20 µs, which is within one turn, to long enough for a review of the layout. Groups are read
 * one after another, so a gap shorter than those readings cannot show in their times. Whole
 * microseconds of work leave no such gap. */
static void
do_something (void)
{
  static const guint spans_us[] = { 20, 20, 20, 300, 300, 4000, 4000, 60000 };
  Rates rates;

  for (Quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
    rates[quantity] = 1 + pick (7);
  if (pick (4) == 0)
    model_switch (pick (2));
  if (pick (16) == 0)
    model_pin (pick (3));
  model_work ((20 + pick (spans_us[pick (G_N_ELEMENTS (spans_us))])) * US, rates);
  if (pick (4) == 0)
    model.switch_at_rdpmc = model.n_rdpmcs + 1 + pick (8);
}

static void
check_value (PerfResult *result, Quantity quantity, const Truth *before, Tally *tally)
{
  g_autoptr (PerfEventValue) value =
      perf_result_dup_event_value (result, model_get_name (quantity));
  PerfEventStatus status = perf_event_value_get_status (value);
  double time = (double) (model.truth.time - before->time);
  double coverage = (double) (model.truth.seen_time[quantity] - before->seen_time[quantity]) / time;
  guint64 seen = model.truth.seen[quantity] - before->seen[quantity];
  /* The readings take time too. */
  double doubt = 600 / time;
  guint64 count, raw;

  tally->by_status[status]++;
  if (!perf_event_value_get_value (value, &count))
    {
      g_assert_cmpuint (seen, ==, 0);
      g_assert_true (status == PERF_EVENT_STATUS_NOT_COUNTED ||
                     status == PERF_EVENT_STATUS_UNSUPPORTED);
      return;
    }

  perf_event_value_get_raw_count (value, &raw);
  g_assert_cmpuint (raw, ==, seen);
  g_assert_cmpfloat_with_epsilon (perf_event_value_get_coverage (value), coverage, doubt);
  if (status == PERF_EVENT_STATUS_COUNTED)
    g_assert_cmpuint (count, ==, model.truth.done[quantity] - before->done[quantity]);
  else
    {
      g_assert_cmpint (status, ==, PERF_EVENT_STATUS_SCALED);
      g_assert_cmpfloat_with_epsilon ((double) count * perf_event_value_get_coverage (value),
                                      (double) seen, 1);
    }
}

static void
run_query (PerfEventsCounters *counters, guint listed, Tally *tally)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "random");
  Truth before = model.truth;

  for (guint n = 1 + pick (3); n > 0; n--)
    do_something ();
  perf_query_end (query);
  for (Quantity quantity = 0; quantity < N_GENERIC; quantity++)
    if (listed >> quantity & 1)
      check_value (perf_query_get_result (query), quantity, &before, tally);
}

static void
test_values_are_true (Profile profile)
{
  Tally tally = { 0 };

  for (guint i = 0; i < N_LISTS; i++)
    {
      guint listed;
      g_autofree char *list = make_list (&listed);
      g_autoptr (Counters) counters = start (list);

      for (guint j = 0; j < N_QUERIES; j++)
        {
          run_query (counters, listed, &tally);
          if (pick (2) == 0)
            do_something ();
        }
    }

  g_test_message ("%u counted, %u scaled, %u not counted; %u rdpmc, %u wraps",
                  tally.by_status[PERF_EVENT_STATUS_COUNTED],
                  tally.by_status[PERF_EVENT_STATUS_SCALED],
                  tally.by_status[PERF_EVENT_STATUS_NOT_COUNTED], model.n_rdpmcs, model.n_wraps);
  g_assert_cmpuint (tally.by_status[PERF_EVENT_STATUS_COUNTED], >, 100);
  g_assert_cmpuint (tally.by_status[PERF_EVENT_STATUS_SCALED], >, 100);
  g_assert_cmpuint (model.n_wraps, >, 100);
  g_assert_cmpint (model.n_rdpmcs > 100, ==, model_answers_rdpmc () && profile != ALDER_LAKE);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  hide_messages ();
  add_model_test ("/x86/values-are-true", EVERY_PROFILE, test_values_are_true);
  return g_test_run ();
}
