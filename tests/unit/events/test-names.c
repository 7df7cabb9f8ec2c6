/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What each spelling of an event means. Encodings are from perf_event_open(2). */

#include "counting/perf-kernel-private.h"
#include "expect.h"
#include "fixture.h"

#include <linux/hw_breakpoint.h>

static void
test_perf_aliases (void)
{
  expect_event ("cpu-cycles", "cycles", "0:0");
  expect_event ("branches", "branch-instructions", "0:4");
  expect_event ("idle-cycles-frontend", "stalled-cycles-frontend", "0:7");
  expect_event ("faults", "page-faults", "1:2");
  expect_event ("CS", "context-switches", "1:3");
  expect_event ("migrations", "cpu-migrations", "1:4");
  expect_event (" cgroup-switches\r\n", "cgroup-switches", "1:b");
  expect_event ("user_time", "user-time", "");
  expect_event ("system_time", "system-time", "");
  expect_event ("Run-Delay", "run-delay", "");
}

static void
test_clickhouse (void)
{
  static const char *const names[][3] = {
    { "PerfCPUCycles", "cycles", "0:0" },
    { "PerfInstructions", "instructions", "0:1" },
    { "PerfCacheReferences", "cache-references", "0:2" },
    { "PerfCacheMisses", "cache-misses", "0:3" },
    { "PerfBranchInstructions", "branch-instructions", "0:4" },
    { "PerfBranchMisses", "branch-misses", "0:5" },
    { "PerfBusCycles", "bus-cycles", "0:6" },
    { "PerfStalledCyclesFrontend", "stalled-cycles-frontend", "0:7" },
    { "PerfStalledCyclesBackend", "stalled-cycles-backend", "0:8" },
    { "PerfRefCPUCycles", "ref-cycles", "0:9" },
    { "PerfCPUClock", "cpu-clock", "1:0" },
    { "PerfTaskClock", "task-clock", "1:1" },
    { "PerfContextSwitches", "context-switches", "1:3" },
    { "PerfCPUMigrations", "cpu-migrations", "1:4" },
    { "PerfAlignmentFaults", "alignment-faults", "1:7" },
    { "PerfEmulationFaults", "emulation-faults", "1:8" },
    { "PerfDataTLBReferences", "dTLB-loads", "3:3" },
    { "PerfDataTLBMisses", "dTLB-load-misses", "3:10003" },
    { "PerfInstructionTLBReferences", "iTLB-loads", "3:4" },
    { "PerfInstructionTLBMisses", "iTLB-load-misses", "3:10004" },
    { "PerfLocalMemoryReferences", "node-loads", "3:6" },
    { "PerfLocalMemoryMisses", "node-load-misses", "3:10006" },
  };
  g_autoptr (PerfEventList) all = perf_event_list_parse ("all", NULL);

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *lower = g_ascii_strdown (names[i][0], -1);
      g_autoptr (PerfEventInfo) event = lookup (names[i][1]);

      expect_event (lower, names[i][1], names[i][2]);
      g_assert_true (g_strv_contains (perf_event_info_get_aliases (event), names[i][0]));
      g_assert_cmpint (perf_event_list_find (all, names[i][0]), >=, 0);
    }

  /* With three fault counts, six from getrusage and five from procfs. */
  g_assert_cmpuint (all->n_events, ==, G_N_ELEMENTS (names) + 3 + 6 + 5);
}

static void
test_papi (void)
{
  expect_event ("PAPI_TOT_CYC", "cycles", "0:0");
  expect_event ("papi_tot_ins", "instructions", "0:1");
  expect_event ("PAPI_BR_MSP", "branch-misses", "0:5");
  expect_event ("PAPI_L1_ICM", "L1-icache-load-misses", "3:10001");
  expect_error ("PAPI_FP_OPS", PERF_ERROR_UNKNOWN_EVENT, "presets that have a generic equivalent");
}

static void
test_fixed_counters (void)
{
  expect_event ("INST_RETIRED.ANY", "instructions", "0:1");
  expect_event ("cpu_clk_unhalted.thread:u", "cycles:u", "0:0");
  expect_event ("cpu_clk_unhalted.ref_tsc", "ref-cycles", "0:9");
  expect_event ("ex_ret_instr", "instructions", "0:1");
  expect_event ("INST_RETIRED:ANY:u", "instructions:u", "0:1");
  expect_event ("CPU_CLK_UNHALTED:REF", "ref-cycles", "0:9");
  expect_list ("TOPDOWN.SLOTS", "cpu/slots/");
  expect_list ("{slots,topdown-retiring}", "{cpu/slots/,cpu/topdown-retiring/}");
}

static void
test_cache (void)
{
  expect_event ("l1-dcache-load-misses", "L1-dcache-load-misses", "3:10000");
  expect_event ("l1d-miss-write", "L1-dcache-store-misses", "3:10100");
  expect_event ("Data-TLB-speculative-read", "dTLB-prefetches", "3:203");
  expect_event ("LLC-misses:u", "LLC-load-misses:u", "3:10002");
  expect_event ("node", "node-loads", "3:6");
  expect_event ("btb-refs", "branch-loads", "3:5");
  expect_error ("iTLB-stores", PERF_ERROR_UNKNOWN_EVENT, "iTLB-stores");
  expect_error ("LLC-loads-stores", PERF_ERROR_UNKNOWN_EVENT, "LLC-loads-stores");
  expect_error ("LLC-", PERF_ERROR_UNKNOWN_EVENT, "LLC-");
}

static void
test_raw (void)
{
  expect_event ("r1a8", "r1a8", "4:1a8");
  expect_event ("R0x001A8:K", "r1a8:k", "4:1a8");
  expect_event ("rffffffffffffffff", "rffffffffffffffff", "4:ffffffffffffffff");
  expect_error ("r1ffffffffffffffff", PERF_ERROR_UNKNOWN_EVENT, "Unknown event");
  expect_error ("r", PERF_ERROR_UNKNOWN_EVENT, "Unknown event");
  expect_error ("read", PERF_ERROR_UNKNOWN_EVENT, "Unknown event");
}

static void
test_breakpoints (void)
{
  g_autoptr (PerfEventInfo) writes = lookup ("mem:0x1000:w");
  g_autoptr (PerfEventInfo) both = lookup ("mem:0x1000");

  g_assert_cmpuint (writes->event->encodings[0].bp_type, ==, HW_BREAKPOINT_W);
  g_assert_cmpuint (both->event->encodings[0].bp_type, ==, HW_BREAKPOINT_RW);
  expect_event ("mem:4096", "mem:0x1000:rw", "5:0:1000:4");
  expect_event ("MEM:0X7F00/8:WR:u", "mem:0x7f00/8:rw:u", "5:0:7f00:8");
  expect_event ("mem:0x10/4:w", "mem:0x10:w", "5:0:10:4");
  expect_event ("mem:0x10:x", "mem:0x10:x", "5:0:10:8");
  expect_list ("mem:16/1:w,cs mem:32/2", "mem:0x10/1:w,context-switches,mem:0x20/2:rw");
  expect_error ("mem:counter:w", PERF_ERROR_SYNTAX, "address");
  expect_error ("mem:-1", PERF_ERROR_SYNTAX, "address");
  expect_error ("mem:16/9", PERF_ERROR_SYNTAX, "length");
  expect_error ("mem:16:wx", PERF_ERROR_SYNTAX, "access");
}

static void
test_modifiers (void)
{
  g_autoptr (PerfEventInfo) plain = lookup ("page-faults");
  g_autoptr (PerfEventInfo) user = lookup ("faults:u");

  /* getrusage cannot tell the modes apart, so it must not stand in. */
  g_assert_cmpint (plain->event->field, ==, PERF_FIELD_FAULTS);
  g_assert_cmpint (user->event->field, ==, PERF_FIELD_NONE);
  g_assert_cmpint (user->event->modes, ==, PERF_MODES_USER);

  expect_event ("cpu-cycles : K", "cycles:k", "0:0");
  expect_event ("cs:uk", "context-switches", "1:3");
  expect_event ("cycles:ppp", "cycles", "0:0");
  expect_event ("cycles:uP", "cycles:u", "0:0");
  expect_event ("cpu/r3c/pkW", "cpu/r3c/k", "4:3c");
  expect_event ("mem:0x10:W", "mem:0x10:w", "5:0:10:4");
  expect_event ("mem:0x10:w:W", "mem:0x10:w", "5:0:10:4");
  for (const char *letter = "hGHISDebR"; *letter != '\0'; letter++)
    {
      g_autofree char *name = g_strdup_printf ("cycles:u%c", *letter);
      g_autofree char *advice = g_strdup_printf ("modifier “%c” out of “%s”: ", *letter, name);

      expect_error (name, PERF_ERROR_SYNTAX, advice);
    }
  expect_error ("cpu/r3c/D", PERF_ERROR_SYNTAX, "pinned");
  expect_error ("ipc:H", PERF_ERROR_SYNTAX, "any guest");
  expect_error ("cycles:user", PERF_ERROR_SYNTAX, "“:u” for user mode");
  expect_error ("cylces:pp", PERF_ERROR_UNKNOWN_EVENT, "Did you mean “cycles”?");
  expect_error ("cycles:", PERF_ERROR_SYNTAX, "Unknown modifier");
  expect_error ("cycles,:u", PERF_ERROR_SYNTAX, "Unknown modifier");
  expect_error ("read-bytes:u", PERF_ERROR_SYNTAX, "Leave out its modifier");
}

static void
test_suggestions (void)
{
  static const char *const slips[][2] = {
    { "cylces:u", "cycles" },
    { "page_faults", "page-faults" },
    { "page faults", "page-faults" },
    { "cache–misses", "cache-misses" },
    { "instruction", "instructions" },
    { "defualt", "default" },
    { "backend_bound", "backend-bound" },
    { "PerfCPUCycle", "PerfCPUCycles" },
    { "PAPI_TOT_CYCS", "PAPI_TOT_CYC" },
    { "\"cycles\"", "cycles" },
  };

  expect_error ("cycles,cache-mises", PERF_ERROR_UNKNOWN_EVENT,
                "Unknown event “cache-mises”. Did you mean “cache-misses”? “perfqctl list” shows "
                "every event.");
  expect_error ("zzzzzz", PERF_ERROR_UNKNOWN_EVENT, "“zzzzzz”. “perfqctl list”");

  for (guint i = 0; i < G_N_ELEMENTS (slips); i++)
    {
      g_autofree char *question = g_strdup_printf ("Did you mean “%s”?", slips[i][1]);

      expect_error (slips[i][0], PERF_ERROR_UNKNOWN_EVENT, question);
    }
}

static void
test_no_suggestion_means_something_else (void)
{
  static const char *const names[] = {
    "PAPI_L2_DCM",     "PAPI_L3_ICM", "PAPI_TLB_DM",      "PAPI_TLB_TL", "PAPI_L2_DCA",
    "PAPI_L1_TCM",     "PAPI_FP_INS", "PAPI_TOT_IIS",     "papi_br_cn",  "PAPI_VEC_INS",
    "L3-dcache-loads", "iTLB-stores", "L1-icache-stores",
  };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (perf_event_info_lookup (names[i], &error));
      g_assert_cmpstr (strstr (error->message, "Did you mean"), ==, NULL);
    }
}

static void
test_lookup_takes_one_event (void)
{
  static const char *const others[] = { "", "branch", "ipc", "cycles,cs", "sched:*" };

  for (guint i = 0; i < G_N_ELEMENTS (others); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (perf_event_info_lookup (others[i], &error));
      g_assert_error (error, PERF_ERROR, PERF_ERROR_UNKNOWN_EVENT);
    }
}

/* Guards the table: a new line that takes another's name or alias fails here. */
static void
test_catalogue_is_unambiguous (void)
{
  g_autoptr (GPtrArray) events = perfq_list_events ();

  g_assert_cmpuint (events->len, >=, 10 + 10 + 32 + 6 + 5);
  for (guint i = 0; i < events->len; i++)
    {
      PerfEventInfo *event = events->pdata[i];

      g_assert_cmpstr (perf_event_info_get_description (event), !=, "");
      expect_list (event->event->name, event->event->name);
      for (char **alias = event->event->aliases; *alias != NULL; alias++)
        expect_list (*alias, event->event->name);
    }
}

static void
test_properties (void)
{
  g_autoptr (PerfEventInfo) clock = lookup ("PerfTaskClock");
  g_autoptr (PerfEventInfo) bytes = lookup ("read-bytes");
  g_autofree char *name = NULL;
  g_autofree char *unit = NULL;
  g_autofree char *description = NULL;
  g_auto (GStrv) aliases = NULL;
  PerfEventKind kind;
  guint64 config;
  guint32 type;
  double scale;

  g_object_get (clock, "name", &name, "unit", &unit, "aliases", &aliases, "scale", &scale, "kind",
                &kind, "description", &description, NULL);
  g_assert_cmpstr (name, ==, "task-clock");
  g_assert_cmpstr (unit, ==, "ns");
  g_assert_cmpstr (aliases[0], ==, "PerfTaskClock");
  g_assert_cmpstr (description, ==, perf_event_info_get_description (clock));
  g_assert_cmpfloat (scale, ==, 1);
  g_assert_cmpint (kind, ==, PERF_EVENT_KIND_SOFTWARE);
  g_assert_true (perf_event_info_get_encoding (clock, &type, &config));
  g_assert_cmpuint (type, ==, PERF_TYPE_SOFTWARE);
  g_assert_cmpuint (config, ==, PERF_COUNT_SW_TASK_CLOCK);

  g_assert_false (perf_event_info_get_encoding (bytes, NULL, NULL));
  g_assert_cmpint (perf_event_info_get_kind (bytes), ==, PERF_EVENT_KIND_PROCFS);
  g_assert_cmpstr (perf_event_info_get_unit (bytes), ==, "bytes");
}

#if defined(HAVE_LIBPFM) && defined(__x86_64__)
/* Skylake's codes, from Intel's event list. */
static void
test_native (void)
{
  expect_event ("INST_RETIRED:ANY_P", "inst_retired.any_p", "4:c0");
  expect_event ("mem_load_retired.l1_miss:u", "mem_load_retired.l1_miss:u", "4:8d1");
  expect_event ("skl::UOPS_ISSUED:ANY:c=2", "skl::uops_issued.any:c=2", "4:200010e");
  expect_error ("INST_RETIRD", PERF_ERROR_UNKNOWN_EVENT, "Did you mean “INST_RETIRED”?");
  expect_error ("INST_RETIRED:NOTHING", PERF_ERROR_UNKNOWN_EVENT, "attribute");
  expect_error ("INST_RETIRED:ANY_P:u=1", PERF_ERROR_UNKNOWN_EVENT, "must be last");
}
#endif

int
main (int argc, char **argv)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new ("cpu/type: 4");

  g_setenv ("LIBPFM_FORCE_PMU", "skl", TRUE);
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/names/perf-aliases", test_perf_aliases);
  g_test_add_func ("/names/clickhouse", test_clickhouse);
  g_test_add_func ("/names/papi", test_papi);
  g_test_add_func ("/names/fixed-counters", test_fixed_counters);
  g_test_add_func ("/names/cache", test_cache);
  g_test_add_func ("/names/raw", test_raw);
  g_test_add_func ("/names/breakpoints", test_breakpoints);
  g_test_add_func ("/names/modifiers", test_modifiers);
  g_test_add_func ("/names/suggestions", test_suggestions);
  g_test_add_func ("/names/no-suggestion-means-something-else",
                   test_no_suggestion_means_something_else);
  g_test_add_func ("/names/lookup-takes-one-event", test_lookup_takes_one_event);
  g_test_add_func ("/names/catalogue-is-unambiguous", test_catalogue_is_unambiguous);
  g_test_add_func ("/names/properties", test_properties);
#if defined(HAVE_LIBPFM) && defined(__x86_64__)
  g_test_add_func ("/names/native", test_native);
#endif
  return g_test_run ();
}
