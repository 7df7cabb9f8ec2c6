/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Names that sysfs and tracefs give, on fixture trees. */

#include "expect.h"
#include "fixture.h"

#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#define IMC_READS "13:304@0 13:304@28 14:304@0 14:304@28 15:304@0 15:304@28"

static void
test_terms (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_intel_server);
  g_autoptr (PerfEventList) named = perf_event_list_parse ("cs,cpu/event=1,name=mine/", NULL);

  expect_event ("cpu/event=0xa8,umask=1,cmask=1,inv/", "cpu/event=0xa8,umask=0x1,cmask=0x1,inv/",
                "4:18001a8");
  expect_event ("CPU / Event = 60 ,, edge /:U", "cpu/event=0x3c,edge/u", "4:4003c");
  expect_event ("cpu/config=5,config1=6,config2=7/", "cpu/config=0x5,config1=0x6,config2=0x7/",
                "4:5:6:7");
  expect_event ("cpu/r1a8/k", "cpu/r1a8/k", "4:1a8");
  expect_event ("cpu/ldlat=30,mem-loads/", "cpu/ldlat=0x1e,mem-loads/", "4:1cd:1e");
  expect_event ("msr/event=0xffffffffffffffff/", "msr/event=0xffffffffffffffff/",
                "9:ffffffffffffffff");
  expect_list ("{cpu/event=1 umask=2/,tsc}:u cs",
               "{cpu/event=0x1,umask=0x2/u,msr/tsc/u},context-switches");
  g_assert_cmpint (perf_event_list_find (named, "mine"), ==, 1);
}

static void
test_bad_terms (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_intel_server);

  expect_error ("cpu/event=256/", PERF_ERROR_SYNTAX, "at most 0xff");
  expect_error ("cpu/event=/", PERF_ERROR_SYNTAX, "the term “event” is malformed");
  expect_error ("cpu/event=0x10000000000000000/", PERF_ERROR_SYNTAX, "64 bits");
  expect_error ("cpu/event=1,cycles", PERF_ERROR_SYNTAX, "not of the form");
  expect_error ("cpu//", PERF_ERROR_SYNTAX, "not of the form");
  expect_error ("cpu/event=1/x", PERF_ERROR_SYNTAX, "not of the form");
  expect_error ("cpu/mem-loads,cpu-cycles/", PERF_ERROR_SYNTAX, "another event");
  expect_error ("cpu/umaks=1/", PERF_ERROR_UNKNOWN_EVENT, "Did you mean “umask”?");
  expect_error ("power/energy-pgk/", PERF_ERROR_UNKNOWN_EVENT, "Did you mean “energy-pkg”?");
  expect_error ("energy-pgk", PERF_ERROR_UNKNOWN_EVENT, "Did you mean “energy-pkg”?");
  expect_error ("powr/energy-pkg/", PERF_ERROR_UNKNOWN_EVENT, "Did you mean “power”?");
  expect_error ("power/energy-pkg.scale/", PERF_ERROR_UNKNOWN_EVENT, "no event or term");
  expect_error ("power/energy-pkg/u", PERF_ERROR_SYNTAX, "Leave out its modifier");
  expect_error ("msr/cpu_thermal_margin/", PERF_ERROR_SYNTAX, "a level, not a count");
  expect_error ("clockticks", PERF_ERROR_UNKNOWN_EVENT, "“uncore_imc/clockticks/” or");
}

static void
test_names_stay_in_their_folder (void)
{
  g_autoptr (Fixture) fixture = fixture_new (fixture_intel_server);

  fixture_add (fixture, fixture_tracefs);
  fixture_add (fixture, "../type: 4\n../events/out: config=1\n/sys/kernel/tracing/out/id: 1\n"
                        "cpu/events/climbs: ../type=1");
  expect_error ("../out/", PERF_ERROR_SYNTAX, "not of the form");
  expect_error ("cpu/../", PERF_ERROR_SYNTAX, "malformed");
  expect_error ("cpu/../type/", PERF_ERROR_SYNTAX, "not of the form");
  expect_error ("cpu/climbs/", PERF_ERROR_UNKNOWN_EVENT, "no event or term");
  expect_error ("..:out", PERF_ERROR_UNKNOWN_EVENT, "Unknown event");
}

static void
test_machine_wide (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_intel_server);
  g_autoptr (PerfEventInfo) reads = lookup ("uncore_imc/cas_count_read/");
  g_autoptr (PerfEventInfo) energy = lookup ("power/energy-pkg/");

  expect_event ("uncore_imc/cas_count_read/", "uncore_imc/cas_count_read/", IMC_READS);
  expect_event ("imc/CAS_COUNT_READ/", "uncore_imc/cas_count_read/", IMC_READS);
  expect_event ("cas_count_read", "uncore_imc/cas_count_read/", IMC_READS);
  expect_event ("imc/event=4,umask=3/", "uncore_imc/event=0x4,umask=0x3/", IMC_READS);
  expect_event ("uncore_imc_1/cas_count_read/", "uncore_imc_1/cas_count_read/",
                "14:304@0 14:304@28");
  expect_event ("energy-pkg", "power/energy-pkg/", "20:2@0 20:2@28");

  g_assert_cmpint (reads->event->kind, ==, PERF_EVENT_KIND_MACHINE);
  g_assert_cmpstr (perf_event_info_get_unit (reads), ==, "MiB");
  g_assert_cmpfloat (perf_event_info_get_scale (reads), ==, 64.0 / (1 << 20));
  g_assert_cmpstr (perf_event_info_get_unit (energy), ==, "Joules");
  g_assert_cmpfloat (perf_event_info_get_scale (energy), ==, 0x1p-32);
}

static void
test_catalogue (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_intel_server);
  g_autoptr (GPtrArray) events = perfq_list_events ();
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < events->len; i++)
    if (strchr (perf_event_info_get_name (events->pdata[i]), '/') != NULL)
      g_string_append_printf (names, "%s ", perf_event_info_get_name (events->pdata[i]));
  g_assert_cmpstr (names->str, ==,
                   "cpu/cpu-cycles/ cpu/mem-loads/ msr/tsc/ power/energy-pkg/ "
                   "uncore_imc/cas_count_read/ uncore_imc/clockticks/ "
                   "uncore_imc_free_running/clockticks/ ");
}

static void
test_hybrid (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_intel_hybrid);
  g_autoptr (PerfEventInfo) cycles = lookup ("cycles");

  expect_event ("instructions", "instructions", "0:a00000001 0:400000001");
  expect_event ("LLC-load-misses", "LLC-load-misses", "3:a00010002 3:400010002");
  expect_event ("r1a8", "r1a8", "10:1a8 4:1a8");
  expect_event ("mem-stores", "mem-stores", "10:6d0 4:2cd");
  expect_event ("slots", "cpu_core/slots/", "4:400");
  expect_event ("cpu_atom/cycles/u", "cpu_atom/cycles/u", "0:a00000000");
  expect_event ("page-faults", "page-faults", "1:2");
  expect_event ("cpu/event=1/", "cpu/event=0x1/", "");
  g_assert_cmpuint (cycles->event->encodings[0].pmu, ==, 10);
  g_assert_cmpuint (cycles->event->encodings[1].pmu, ==, 4);
}

static void
test_big_little (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_big_little);

  expect_event ("cycles", "cycles", "0:800000000 0:900000000");
  expect_event ("r8", "r8", "8:8 9:8");
}

static void
test_amd (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_amd);

  expect_event ("cpu/event=0x28f,umask=0x3/", "cpu/event=0x28f,umask=0x3/", "4:20000038f");
  expect_event ("amd_l3/event=0x4/", "amd_l3/event=0x4/", "11:4@0 11:4@8 11:4@16 11:4@17");
  expect_error ("cpu/event=0x1000/", PERF_ERROR_SYNTAX, "at most 0xfff");
}

static void
test_arm64 (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_arm64);
  g_autoptr (PerfEventInfo) generic = lookup ("cycles");
  g_autoptr (PerfEventInfo) named = lookup ("inst_retired");

  expect_event ("cycles", "cycles", "0:0");
  expect_event ("INST_RETIRED", "armv8_pmuv3_0/inst_retired/", "8:8");
  expect_event ("arm_cmn/watchpoint_up,wp_dev_sel=2/", "arm_cmn/watchpoint_up,wp_dev_sel=0x2/",
                "12:2000000007770@0");
  expect_error ("arm_cmn/watchpoint_up/", PERF_ERROR_SYNTAX, "add “wp_dev_sel=N”");
  expect_error ("arm_cmn/filter=1/", PERF_ERROR_SYNTAX, "cannot be used");

  /* So that they can share a group. */
  g_assert_cmpint (named->event->kind, ==, PERF_EVENT_KIND_HARDWARE);
  g_assert_cmpuint (generic->event->encodings[0].pmu, ==, named->event->encodings[0].pmu);
}

static void
expect_unresolved (const char *name, PerfEventStatus status, const char *advice)
{
  g_autoptr (PerfEventInfo) event = lookup (name);

  g_assert_false (perf_event_info_get_encoding (event, NULL, NULL));
  g_assert_cmpint (event->event->unresolved.status, ==, status);
  g_assert_nonnull (strstr (event->event->unresolved.reason, advice));
}

static void
test_missing_files (void)
{
  g_autoptr (Fixture) fixture = fixture_new ("");

  expect_event ("cycles", "cycles", "0:0");
  expect_unresolved ("msr/tsc/", PERF_EVENT_STATUS_UNSUPPORTED, "Mount sysfs");
  expect_unresolved ("sched:sched_switch", PERF_EVENT_STATUS_UNSUPPORTED, "mount -t tracefs");

  fixture_add (fixture,
               "box/type: 30\nbox/cpumask: \n/sys/kernel/debug/tracing/events/a/first/id: 7");
  expect_unresolved ("box/config=1/", PERF_EVENT_STATUS_UNSUPPORTED, "names no CPU");
  expect_event ("a:first", "a:first", "2:7");
}

static void
test_tracepoints (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_tracefs);

  expect_event ("Sched:SCHED_SWITCH", "sched:sched_switch", "2:13c");
  expect_event ("sched:sched_wakeup:k", "sched:sched_wakeup:k", "2:13e");
  expect_event ("cfg80211:rdev_return_int", "cfg80211:rdev_return_Int", "2:384");
  expect_list ("sched:*,*:sys_enter_read?",
               "sched:sched_switch,sched:sched_wakeup,syscalls:sys_enter_readv");
  expect_error ("sched:sched_swich", PERF_ERROR_UNKNOWN_EVENT, "mean “sched:sched_switch”?");
  expect_error ("shed:sched_wakeup", PERF_ERROR_UNKNOWN_EVENT, "mean “sched:sched_wakeup”?");
  expect_error ("sched:enable", PERF_ERROR_UNKNOWN_EVENT, "Unknown event");
  expect_error ("block:*", PERF_ERROR_UNKNOWN_EVENT, "Unknown event");
}

static gboolean
is_kernel_only (const char *name)
{
  g_autoptr (PerfEventInfo) event = perf_event_info_lookup (name, NULL);

  g_assert_nonnull (event);
  return event->event->kernel_only;
}

static void
test_tracepoint_modes (void)
{
  g_autoptr (Fixture) fixture = fixture_new (fixture_tracefs);

  fixture_add (fixture, "/sys/kernel/tracing/uprobe_events: p:shop/checkout /bin/shop:0x1000\n"
                        "/sys/kernel/tracing/events/shop/checkout/id: 1000\n"
                        "/sys/kernel/tracing/events/shop/check/id: 1001\n");
  g_assert_false (is_kernel_only ("shop:checkout"));
  g_assert_false (is_kernel_only ("syscalls:sys_enter_read"));
  g_assert_true (is_kernel_only ("shop:check"));
  g_assert_true (is_kernel_only ("sched:sched_switch"));
}

static void
test_unreadable_tracefs (void)
{
  g_autoptr (Fixture) fixture = fixture_new (fixture_tracefs);
  uid_t user = geteuid ();

  /* Root reads anything until it acts as somebody else; for others this does nothing. */
  g_assert_no_errno (chmod (fixture, 0));
  setfsuid (65534);
  expect_unresolved ("sched:sched_switch", PERF_EVENT_STATUS_DENIED, "read access");
  setfsuid (user);
  g_assert_no_errno (chmod (fixture, 0700));
}

int
main (int argc, char **argv)
{
  /* Keeps the host's own native names out of the fixtures. */
  g_setenv ("LIBPFM_FORCE_PMU", "perf", TRUE);
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/sysfs/terms", test_terms);
  g_test_add_func ("/sysfs/bad-terms", test_bad_terms);
  g_test_add_func ("/sysfs/names-stay-in-their-folder", test_names_stay_in_their_folder);
  g_test_add_func ("/sysfs/machine-wide", test_machine_wide);
  g_test_add_func ("/sysfs/catalogue", test_catalogue);
  g_test_add_func ("/sysfs/hybrid", test_hybrid);
  g_test_add_func ("/sysfs/big-little", test_big_little);
  g_test_add_func ("/sysfs/amd", test_amd);
  g_test_add_func ("/sysfs/arm64", test_arm64);
  g_test_add_func ("/sysfs/missing-files", test_missing_files);
  g_test_add_func ("/sysfs/tracepoints", test_tracepoints);
  g_test_add_func ("/sysfs/tracepoint-modes", test_tracepoint_modes);
  g_test_add_func ("/sysfs/unreadable-tracefs", test_unreadable_tracefs);
  return g_test_run ();
}
