/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One list serves a fleet: what other machines have is unsupported here. */

#include "count.h"
#include "expect.h"
#include "fixture.h"

static const char virtual_machine[] = "software/type: 1\npower/type: 9\npower/cpumask: 0";

static void
test_known_families_are_unsupported (void)
{
  static const char *const names[] = {
    "power/energy-pkg/",
    "uncore_imc/cas_count_read/",
    "uncore_cha_3/event=0x35/",
    "cstate_core/c6-residency/",
    "msr/aperf/",
    "cpu_core/cycles/",
    "cpu/event=0x3c/u",
    "armv8_pmuv3_0/l1d_tlb/",
    "arm_cmn_0/dtc_cycles/",
    "amd_l3/event=0x4/",
  };
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (virtual_machine);
  g_autoptr (GString) list = g_string_new ("user-time");
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfQuery) query = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    g_string_append_printf (list, ",%s", names[i]);
  expect_list (list->str, list->str);
  expect_list ("IMC/cas_count_read/", "uncore_imc/cas_count_read/");

  counters = start (list->str);
  query = perf_query_begin (counters, "fleet");
  perf_query_end (query);
  g_assert_cmpint (get_status (perf_query_get_result (query), "user-time"), ==,
                   PERF_EVENT_STATUS_COUNTED);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    g_assert_cmpint (get_status (perf_query_get_result (query), names[i]), ==,
                     PERF_EVENT_STATUS_UNSUPPORTED);
}

static void
test_slips_are_errors (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (virtual_machine);

  expect_error ("uncore_icm/cas_count_read/", PERF_ERROR_UNKNOWN_EVENT, "mean “uncore_imc”?");
  expect_error ("cpu_cor/cycles/", PERF_ERROR_UNKNOWN_EVENT, "mean “cpu_core”?");
  expect_error ("msrr/tsc/", PERF_ERROR_UNKNOWN_EVENT, "mean “msr”?");
  expect_error ("power/energy-pgk/", PERF_ERROR_UNKNOWN_EVENT, "no event or term");
  expect_error ("power/energy-pkg/u", PERF_ERROR_SYNTAX, "Leave out its modifier");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  hide_messages ();
  g_test_add_func ("/absent/known-families-are-unsupported", test_known_families_are_unsupported);
  g_test_add_func ("/absent/slips-are-errors", test_slips_are_errors);
  return g_test_run ();
}
