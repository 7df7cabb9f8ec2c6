/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What real processors, hypervisors and other profilers do to counting, on the model. */

#include "count.h"
#include "counting/perf-kernel-private.h"
#include "pmu-model.h"

#define MS G_GUINT64_CONSTANT (1000000)
/* So that no query ends just as a turn does. */
#define SHORT_NS G_GUINT64_CONSTANT (50021)

/* clang-format off */
static const Rates steady = {
  [CYCLES] = 100, [RAW_CYCLES] = 100, [REF_CYCLES] = 80, [INSTRUCTIONS] = 200,
  [BRANCHES] = 40, [BRANCH_MISSES] = 2, [CACHE_REFERENCES] = 10, [CACHE_MISSES] = 1,
  [L1_LOADS] = 60, [L1_MISSES] = 6, [LLC_LOADS] = 4, [LLC_MISSES] = 1,
  [DTLB_LOADS] = 60, [DTLB_MISSES] = 3, [ITLB_LOADS] = 1, [ITLB_MISSES] = 2,
  [SLOTS] = 510, [RETIRING] = 204, [BAD_SPECULATION] = 52, [FRONTEND] = 102, [BACKEND] = 152,
  [DROPPED] = 10, [CLEARS] = 1, [DISPATCHED] = 234,
};
/* clang-format on */

static PerfResult *
measure (PerfEventsCounters *counters, guint64 ns)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "steady");

  model_work (ns, steady);
  perf_query_end (query);
  return perf_result_ref (perf_query_get_result (query));
}

static void
run_queries (PerfEventsCounters *counters, guint64 ns)
{
  for (guint i = 0; i < ns / (10 * MS); i++)
    perf_result_unref (measure (counters, 10 * MS));
}

static void
expect_cause (PerfResult *result, const char *event, const char *cause)
{
  g_autoptr (PerfEventValue) value = perf_result_dup_event_value (result, event);

  g_assert_cmpint (perf_event_value_get_status (value), ==, PERF_EVENT_STATUS_UNSUPPORTED);
  g_assert_cmpstr (perf_event_value_get_cause (value), ==, cause);
}

static void
expect_metric (PerfResult *result, const char *metric, double expected)
{
  double value;

  g_assert_true (perf_result_get_metric (result, metric, &value));
  g_assert_cmpfloat_with_epsilon (value, expected, 0.01);
}

/* Each of the events in @list has about its true count in a long query. */
static void
expect_estimates (PerfEventsCounters *counters, const char *list)
{
  g_autoptr (PerfResult) result = measure (counters, 100 * MS);

  for (Quantity quantity = 0; quantity < N_GENERIC; quantity++)
    if (strstr (list, model_get_name (quantity)) != NULL)
      g_assert_cmpfloat_with_epsilon ((double) get_count (result, model_get_name (quantity)),
                                      100.0 * MS * steady[quantity], 1e5 * steady[quantity]);
}

static void
test_default_is_exact (Profile profile)
{
  g_autoptr (Counters) counters = start ("default");
  guint n_reads = model.n_reads;
  g_autoptr (PerfResult) result = measure (counters, SHORT_NS);

  g_assert_cmpuint (get_count (result, "instructions"), ==, 200 * SHORT_NS);
  g_assert_cmpint (get_status (result, "branch-misses"), ==, PERF_EVENT_STATUS_COUNTED);
  expect_metric (result, "ipc", 2);
  expect_metric (result, "cache-mpki", 5);
  expect_metric (result, "branch-mpki", 10);
  if (model_answers_rdpmc () && profile != ALDER_LAKE)
    g_assert_cmpuint (model.n_reads, ==, n_reads);
}

#define FOUR "cache-references,cache-misses,dTLB-loads,dTLB-load-misses"

static void
test_starved_group_is_split (Profile profile)
{
  static const char *const lists[] = { FOUR, "{" FOUR "}" };
  static const guint leaves_three[] = {
    [SKYLAKE_SERVER] = 1, [ICE_LAKE] = 5, [ALDER_LAKE] = 5, [ZEN_4] = 2, [KVM_GUEST] = 1
  };

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      g_autoptr (Counters) counters = start (lists[i]);
      g_autoptr (PerfResult) starved = NULL;
      g_autoptr (PerfResult) freed = NULL;
      guint n_opens;

      model_pin (leaves_three[profile]);
      starved = measure (counters, 10 * MS);
      g_assert_cmpint (get_status (starved, "cache-misses"), ==, PERF_EVENT_STATUS_NOT_COUNTED);

      run_queries (counters, 450 * MS);
      n_opens = model.n_opens;
      expect_estimates (counters, FOUR);
      run_queries (counters, 1000 * MS);
      g_assert_cmpuint (model.n_opens, ==, n_opens);

      model_pin (0);
      freed = measure (counters, SHORT_NS);
      g_assert_cmpuint (get_count (freed, "cache-misses"), ==, SHORT_NS);
      g_assert_cmpuint (get_count (freed, "dTLB-load-misses"), ==, 3 * SHORT_NS);
    }
}

/* Neither taking turns, nor the other kind of core, nor a refusal is a reason to open again. */
static void
test_opens_once (Profile profile)
{
  g_autoptr (Counters) counters = start ("all,cache,topdown");
  guint n_opens = model.n_opens;
  g_autoptr (PerfResult) result = NULL;

  run_queries (counters, 1500 * MS);
  model_switch (1);
  run_queries (counters, 1500 * MS);
  g_assert_cmpuint (model.n_opens, ==, n_opens);
  result = measure (counters, SHORT_NS);
  if (profile == KVM_GUEST)
    expect_cause (result, "LLC-loads", "not-exposed");
}

static void
test_dead_counter_has_no_number (Profile profile)
{
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfResult) result = NULL;

  model.dead = 1 << CYCLES | 1 << REF_CYCLES | 1 << CACHE_MISSES;
  counters = start ("{instructions,cycles},ref-cycles,cache-misses");
  result = measure (counters, SHORT_NS);
  expect_cause (result, "cycles", "always-zero");
  expect_cause (result, "ref-cycles", "always-zero");
  g_assert_cmpuint (get_count (result, "instructions"), ==, 200 * SHORT_NS);
  /* Nothing tells this from a query that has no misses. */
  g_assert_cmpuint (get_count (result, "cache-misses"), ==, 0);
}

/* As after a move to another host. */
static void
test_counter_dies_later (Profile profile)
{
  g_autoptr (Counters) counters = start ("cycles,cycles:u,instructions");
  g_autoptr (PerfResult) first = NULL;
  g_autoptr (PerfResult) later = NULL;

  model.dead = 1 << CYCLES;
  first = measure (counters, SHORT_NS);
  g_assert_cmpint (get_status (first, "cycles"), ==, PERF_EVENT_STATUS_NOT_COUNTED);
  g_assert_cmpint (get_status (first, "cycles:u"), ==, PERF_EVENT_STATUS_NOT_COUNTED);
  run_queries (counters, 450 * MS);
  later = measure (counters, SHORT_NS);
  expect_cause (later, "cycles", "always-zero");
  g_assert_cmpuint (get_count (later, "instructions"), ==, 200 * SHORT_NS);
}

static void
test_inputs_stay_together (Profile profile)
{
  static const char *const metrics[][3] = {
    { "ipc", "instructions", "cycles" },
    { "cache-miss-rate", "cache-misses", "cache-references" },
    { "branch-miss-rate", "branch-misses", "branch-instructions" },
  };
  static const double expected[] = { 2, 10, 5 };
  g_autoptr (Counters) counters = start ("all,cache");
  guint n_found[G_N_ELEMENTS (metrics)] = { 0 };

  for (guint i = 0; i < 600; i++)
    {
      g_autoptr (PerfResult) result = measure (counters, SHORT_NS);

      if (i == 300)
        model_switch (1);
      for (guint j = 0; j < G_N_ELEMENTS (metrics); j++)
        {
          g_assert_cmpint (get_status (result, metrics[j][1]), ==,
                           get_status (result, metrics[j][2]));
          if (!perf_result_get_value (result, metrics[j][1], NULL))
            continue;
          expect_metric (result, metrics[j][0], expected[j]);
          n_found[j]++;
        }
    }
  for (guint j = 0; j < G_N_ELEMENTS (metrics); j++)
    g_assert_cmpuint (n_found[j], >=, 60);
}

/* Another list has the PMU when this one is laid out. */
static void
test_inputs_stay_together_in_a_crowd (Profile profile)
{
  g_autoptr (Counters) other = start (FOUR);
  g_autoptr (Counters) counters = start ("branch,cycles,instructions");
  guint n_found = 0;

  for (guint i = 0; i < 100; i++)
    {
      g_autoptr (PerfResult) result = measure (counters, SHORT_NS);

      n_found += perf_result_get_metric (result, "branch-mpki", NULL);
      g_assert_cmpint (get_status (result, "instructions"), ==,
                       get_status (result, "branch-misses"));
    }
  g_assert_cmpuint (n_found, >=, 30);
}

static void
expect_topdown (PerfResult *result, double slots, double retiring, double frontend, double backend)
{
  expect_metric (result, "retiring", 100 * retiring / slots);
  expect_metric (result, "frontend-bound", 100 * frontend / slots);
  expect_metric (result, "backend-bound", 100 * backend / slots);
}

/* The vendors' formulas, applied to the steady rates. */
static void
test_topdown (Profile profile)
{
  g_autoptr (Counters) counters = start ("topdown");
  g_autoptr (PerfResult) result = NULL;

  /* Far more, and quite other, work before the query must not blur its shares. */
  model_work (100 * MS, (Rates){ [SLOTS] = 510, [BACKEND] = 510, [RAW_CYCLES] = 100 });
  result = measure (counters, SHORT_NS);
  if (profile == ICE_LAKE)
    {
      expect_topdown (result, 510, 204, 102 - 10, 152 + 5 * 1);
      expect_metric (result, "bad-speculation", 100.0 * (510 - 204 - 92 - 157) / 510);
    }
  else if (profile == ALDER_LAKE)
    {
      expect_topdown (result, 510, 204, 102 - 10, 152);
      expect_metric (result, "bad-speculation", 100.0 * (510 - 204 - 92 - 152) / 510);
    }
  else if (profile == ZEN_4)
    {
      expect_topdown (result, 6 * 100, 204, 102, 152);
      expect_metric (result, "bad-speculation", 100.0 * (234 - 204) / 600);
    }
  else
    {
      expect_cause (result, "pipeline-slots", "no-topdown");
      g_assert_false (perf_result_get_metric (result, "retiring", NULL));
      return;
    }
  g_assert_cmpint (get_status (result, "bad-speculation-slots"), ==, PERF_EVENT_STATUS_COUNTED);
}

static void
test_topdown_on_both_kinds (Profile profile)
{
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfResult) small = NULL;
  g_autoptr (PerfQuery) query = NULL;

  model_switch (1);
  counters = start ("topdown,default");
  small = measure (counters, SHORT_NS);
  expect_topdown (small, 5 * 100, 204, 102, 152);
  expect_metric (small, "bad-speculation", 100.0 * (500 - 204 - 102 - 152) / 500);

  query = perf_query_begin (counters, "moves");
  model_work (SHORT_NS, steady);
  model_switch (0);
  model_work (SHORT_NS, steady);
  perf_query_end (query);
  expect_topdown (perf_query_get_result (query), 500 + 510, 2 * 204, 102 + 92, 2 * 152);
}

/* The large core's shares cannot be reset from the small one, and are nearly all of earlier work.
 */
static void
test_topdown_leaves_out_stale_shares (Profile profile)
{
  static const Rates earlier = { [SLOTS] = 510, [BACKEND] = 510, [RAW_CYCLES] = 100 };
  g_autoptr (Counters) counters = start ("topdown");
  g_autoptr (PerfResult) back = NULL;
  g_autoptr (PerfQuery) query = NULL;

  model_work (100 * MS, earlier);
  model_switch (1);
  query = perf_query_begin (counters, "moves");
  model_work (SHORT_NS, steady);
  model_switch (0);
  model_work (SHORT_NS, steady);
  perf_query_end (query);
  g_assert_cmpint (get_status (perf_query_get_result (query), "retiring-slots"), ==,
                   PERF_EVENT_STATUS_SCALED);
  expect_topdown (perf_query_get_result (query), 500, 204, 102, 152);

  model_work (100 * MS, earlier);
  model_switch (1);
  model_work (MS, earlier);
  model_switch (0);
  back = measure (counters, SHORT_NS);
  g_assert_cmpint (get_status (back, "retiring-slots"), ==, PERF_EVENT_STATUS_COUNTED);
  expect_topdown (back, 510, 204, 92, 152);
}

static void
test_topdown_takes_turns (Profile profile)
{
  g_autoptr (Counters) counters = start ("default,topdown");
  g_autoptr (PerfResult) result = measure (counters, 20 * MS);

  g_assert_cmpint (get_status (result, "retiring-slots"), ==, PERF_EVENT_STATUS_SCALED);
  expect_topdown (result, 600, 204, 102, 152);
}

static void
test_topdown_is_never_negative (Profile profile)
{
  g_autoptr (Counters) counters = start ("bad-speculation");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "clears");

  model_work (SHORT_NS, (Rates){ [SLOTS] = 255, [RETIRING] = 255, [CLEARS] = 1 });
  perf_query_end (query);
  expect_metric (perf_query_get_result (query), "bad-speculation", 0);
}

static void
test_topdown_of_dead_counters (Profile profile)
{
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfResult) result = NULL;

  model.dead = profile == ZEN_4 ? 1 << RETIRING : 1 << SLOTS;
  counters = start ("topdown");
  result = measure (counters, SHORT_NS);
  expect_cause (result, "retiring-slots", "always-zero");
  expect_cause (result, "bad-speculation-slots", "always-zero");
}

static void
test_shares_get_their_leader (Profile profile)
{
  static const char *const lists[] = {
    "cycles,topdown-retiring",
    "{cycles,topdown-retiring,slots}",
    "topdown-be-bound,topdown-retiring,topdown.slots,cycles,topdown",
  };

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      g_autoptr (Counters) counters = start (lists[i]);
      g_autoptr (PerfResult) result = measure (counters, SHORT_NS);

      g_assert_cmpuint (get_count (result, "topdown-retiring"), ==, 204 * SHORT_NS);
      g_assert_cmpuint (get_count (result, "cycles"), ==, 100 * SHORT_NS);
      if (i > 0)
        g_assert_cmpuint (get_count (result, "slots"), ==, 510 * SHORT_NS);
    }
}

static void
test_fixed_names_count (Profile profile)
{
  g_autoptr (Counters) counters = start ("INST_RETIRED.ANY,cpu_clk_unhalted.thread:pp,ex_ret_brn");
  g_autoptr (PerfResult) result = measure (counters, SHORT_NS);

  g_assert_cmpuint (get_count (result, "ex_ret_instr"), ==, 200 * SHORT_NS);
  g_assert_cmpuint (get_count (result, "cpu_clk_unhalted.thread"), ==, 100 * SHORT_NS);
  g_assert_cmpuint (get_count (result, "branches"), ==, 40 * SHORT_NS);
}

/* The inputs are there, and would make an instruction TLB that misses 200% of the time. */
static void
test_no_rate_of_other_things (Profile profile)
{
  g_autoptr (Counters) counters = start ("tlb");
  g_autoptr (PerfResult) result = measure (counters, SHORT_NS);

  g_assert_cmpuint (get_count (result, "iTLB-loads"), ==, SHORT_NS);
  g_assert_cmpuint (get_count (result, "dTLB-loads"), ==, 60 * SHORT_NS);
  g_assert_false (perf_result_get_metric (result, "itlb-miss-rate", NULL));
  g_assert_cmpint (perf_result_get_metric (result, "dtlb-miss-rate", NULL), ==, profile != ZEN_4);
}

static void
test_exclude_guest (Profile profile)
{
  g_autoptr (Counters) counters = NULL;

  model.needs_exclude_guest = TRUE;
  counters = start (FOUR);
  expect_estimates (counters, FOUR);
}

static void
test_user_reads_can_be_off (Profile profile)
{
  static const char *const words[] = { "0", " Off\n", "nope" };

  model.forbids_rdpmc = TRUE;
  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    {
      g_autoptr (Counters) counters = NULL;

      g_setenv ("PERFQ_USER_READS", words[i], TRUE);
      counters = start (FOUR);
      expect_estimates (counters, FOUR);
    }
  g_unsetenv ("PERFQ_USER_READS");
}

static int
get_times_alone (struct rusage *usage)
{
  *usage = (struct rusage){ .ru_utime.tv_sec = 1 };
  return 0;
}

/* A thread that is on its CPU for one part in ten. */
static int
get_idle_clock (struct timespec *time)
{
  guint64 ns = model.truth.time / 10;

  *time = (struct timespec){ (time_t) (ns / 1000000000), (long) (ns % 1000000000) };
  return 0;
}

/* With no count of switches, nothing shows a sleep but the CPU clock itself. */
static void
test_gvisor (Profile profile)
{
  static const char *const counts[] = { "page-faults", "major-faults", "context-switches",
                                        "involuntary-switches", "block-reads" };
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfResult) result = NULL;

  perf_kernel.getrusage = get_times_alone;
  perf_kernel.cpu_clock = get_idle_clock;
  counters = start ("software,rusage");
  result = measure (counters, 10 * MS);
  for (guint i = 0; i < G_N_ELEMENTS (counts); i++)
    expect_cause (result, counts[i], "not-kept");
  g_assert_cmpuint (get_count (result, "task-clock"), ==, MS);
  g_assert_cmpint (get_status (result, "user-time"), ==, PERF_EVENT_STATUS_COUNTED);
}

static glong n_switches;

static int
get_switches (struct rusage *usage)
{
  *usage = (struct rusage){ .ru_minflt = 1, .ru_nvcsw = n_switches };
  return 0;
}

/* The next sampled query of a thread that sleeps a lot. */
static PerfResult *
measure_sampled (PerfEventsCounters *counters)
{
  for (;;)
    {
      g_autoptr (PerfQuery) query = perf_query_begin (counters, "steady");

      model_work (SHORT_NS, steady);
      perf_query_end (query);
      n_switches += 1000;
      if (perf_query_is_active (query))
        return perf_result_ref (perf_query_get_result (query));
    }
}

/* start() would prepare the thread, which then keeps its counters. */
static PerfEventsCounters *
start_sampling (const char *list)
{
  PerfEventsCounters *counters = perf_events_counters_new ();

  perf_kernel.getrusage = get_switches;
  g_assert_true (perf_events_counters_set_event_list (counters, list, NULL));
  perf_events_counters_set_sample_every (counters, 2);
  perf_events_counters_set_enabled (counters, TRUE);
  return counters;
}

static void
test_resting_is_exact (Profile profile)
{
  /* The second list is two groups, which fit side by side. */
  g_autoptr (Counters) counters =
      start_sampling (profile == ALDER_LAKE ? "instructions,branch-misses" : "ipc,branch-misses");

  for (guint i = 0; i < 6; i++)
    {
      guint n_opens = model.n_opens;
      g_autoptr (PerfResult) result = measure_sampled (counters);

      g_assert_cmpuint (get_count (result, "instructions"), ==, 200 * SHORT_NS);
      g_assert_cmpuint (get_count (result, "branch-misses"), ==, 2 * SHORT_NS);
      g_assert_true (i < 2 || model.n_opens > n_opens);
      model_switch (i % 2);
    }
}

/* Groups that were opened anew for each short query would give the first of them every turn. */
static void
test_sampled_groups_take_turns (Profile profile)
{
  g_autoptr (Counters) counters = start_sampling ("cache,branch,tlb,ipc");
  guint64 counted = 0;
  guint n_events = 0;

  for (guint i = 0; i < 100; i++)
    {
      g_autoptr (PerfResult) result = measure_sampled (counters);

      n_events = perf_result_get_n_events (result);
      for (guint j = 0; j < n_events; j++)
        if (get_status (result, perf_event_info_get_name (perf_result_get_event (result, j))) !=
            PERF_EVENT_STATUS_NOT_COUNTED)
          counted |= 1U << j;
    }
  g_assert_cmphex (counted, ==, (1U << n_events) - 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_unsetenv ("PERFQ_USER_READS");
  hide_messages ();
  add_model_test ("/x86/default-is-exact", EVERY_PROFILE, test_default_is_exact);
  add_model_test ("/x86/starved-group-is-split", EVERY_PROFILE, test_starved_group_is_split);
  add_model_test ("/x86/opens-once", EVERY_PROFILE, test_opens_once);
  add_model_test ("/x86/dead-counter", ONLY (KVM_GUEST), test_dead_counter_has_no_number);
  add_model_test ("/x86/counter-dies-later", ONLY (KVM_GUEST), test_counter_dies_later);
  add_model_test ("/x86/inputs-stay-together", EVERY_PROFILE, test_inputs_stay_together);
  add_model_test ("/x86/inputs-stay-together-in-a-crowd", ONLY (SKYLAKE_SERVER) | ONLY (ZEN_4),
                  test_inputs_stay_together_in_a_crowd);
  add_model_test ("/x86/topdown", EVERY_PROFILE, test_topdown);
  add_model_test ("/x86/topdown-on-both-kinds", ONLY (ALDER_LAKE), test_topdown_on_both_kinds);
  add_model_test ("/x86/topdown-leaves-out-stale-shares", ONLY (ALDER_LAKE),
                  test_topdown_leaves_out_stale_shares);
  add_model_test ("/x86/topdown-takes-turns", ONLY (ZEN_4), test_topdown_takes_turns);
  add_model_test ("/x86/topdown-is-never-negative", ONLY (ICE_LAKE),
                  test_topdown_is_never_negative);
  add_model_test ("/x86/topdown-of-dead-counters", ONLY (ICE_LAKE) | ONLY (ZEN_4),
                  test_topdown_of_dead_counters);
  add_model_test ("/x86/shares-get-their-leader", ONLY (ICE_LAKE) | ONLY (ALDER_LAKE),
                  test_shares_get_their_leader);
  add_model_test ("/x86/fixed-names-count", EVERY_PROFILE, test_fixed_names_count);
  add_model_test ("/x86/no-rate-of-other-things", ONLY (SKYLAKE_SERVER) | ONLY (ZEN_4),
                  test_no_rate_of_other_things);
  add_model_test ("/x86/exclude-guest", ONLY (ICE_LAKE), test_exclude_guest);
  add_model_test ("/x86/user-reads-can-be-off", ONLY (ZEN_4), test_user_reads_can_be_off);
  add_model_test ("/x86/resting-is-exact", EVERY_PROFILE, test_resting_is_exact);
  add_model_test ("/x86/sampled-groups-take-turns", EVERY_PROFILE, test_sampled_groups_take_turns);
  add_model_test ("/x86/gvisor", ONLY (KVM_GUEST), test_gvisor);
  return g_test_run ();
}
