/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Names whose meaning depends on the processor. */

#include "expect.h"
#include "fixture.h"
#include <linux/perf_event.h>

#define INTEL(model) FIXTURE_PROCESSOR ("x86,ven0000fam0006mod00" model) "cpu/type: 4\n"
#define AMD(family, model)                                                                         \
  FIXTURE_PROCESSOR ("x86,ven0002fam00" family "mod00" model) "cpu/type: 4\n"
#define ARM FIXTURE_PROCESSOR ("aarch64") "armv8_pmuv3_0/type: 8\narmv8_pmuv3_0/cpus: 0\n"
#define LEVEL_3 "/sys/devices/system/cpu/cpu0/cache/index3/level: 3\n"
#define SHARES "cpu/events/slots: config=0x400\ncpu/events/topdown-retiring: config=0x8000\n"

static void
test_descriptions (void)
{
  static const char *const cases[][3] = {
    { INTEL ("55"), "iTLB-loads", "hit the second level" },
    { INTEL ("55") LEVEL_3, "cache-misses", "last-level" },
    { AMD ("19", "11"), "dTLB-loads", "Misses of the first-level" },
    { AMD ("19", "11"), "cpu/cache-misses/", "level 2" },
    { ARM, "cache-misses", "Refills of the level 1" },
    { ARM, "iTLB-loads", "Instruction TLB look-ups" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (cases[i][0]);
      g_autoptr (PerfEventInfo) event = lookup (cases[i][1]);

      g_assert_nonnull (strstr (perf_event_info_get_description (event), cases[i][2]));
    }
}

/* The cache-misses of AMD, and of an Atom with no third level, are those of level 2. */
static void
test_papi_on_one_vendor (void)
{
  g_autoptr (Fixture) fixture = fixture_new (INTEL ("5C"));
  g_autoptr (PerfEventList) list = NULL;

  expect_event ("PAPI_L2_TCM", "PAPI_L2_TCM", "");
  expect_event ("PAPI_L3_LDM", "PAPI_L3_LDM", "");
  fixture_add (fixture, INTEL ("55") LEVEL_3);
  expect_event ("PAPI_L2_TCM", "cache-references", "0:2");
  expect_event ("papi_l3_tcm:u", "cache-misses:u", "0:3");
  expect_event ("PAPI_LD_INS", "L1-dcache-loads", "3:0");
  expect_event ("PAPI_L3_LDM", "LLC-load-misses", "3:10002");
  expect_event ("PAPI_L3_DCW", "LLC-stores", "3:102");
  expect_event ("PAPI_RES_STL", "PAPI_RES_STL", "");
  fixture_add (fixture, AMD ("19", "11"));
  expect_event ("PAPI_L3_DCR", "PAPI_L3_DCR", "");
  expect_event ("papi_l3_tcm", "PAPI_L3_TCM", "");
  expect_event ("PAPI_L1_DCA", "L1-dcache-loads", "3:0");
  expect_event ("PAPI_L2_TCM", "cache-misses", "0:3");
  list = perf_event_list_parse ("cache-misses", NULL);
  g_assert_cmpint (perf_event_list_find (list, "PAPI_L3_TCM"), ==, -1);
  fixture_add (fixture, FIXTURE_PROCESSOR ("aarch64"));
  expect_event ("PAPI_RES_STL", "stalled-cycles-backend", "0:8");
}

/* The terms of "pipeline-slots" and of "bad-speculation-slots". */
static void
test_topdown_formulas (void)
{
  static const char *const cases[][2] = {
    { INTEL ("8C") SHARES, "+8000+8100+8200+8300 +8100+100d-5*104010d" },
    { INTEL ("AD") SHARES, "+8000+8100+8200+8300 +8100+10ad" },
    { INTEL ("C6") SHARES, "+8000+8100+8200+8300 +8100" },
    { INTEL ("BE"), "+5*3c +5*3c-c2-71-74" },
    { INTEL ("AF"), "+6*3c +73" },
    { AMD ("19", "A0"), "+6*76 -c1+7aa" },
    { AMD ("1A", "44"), "+8*76 -c1+7aa" },
    /* Guests without the slots counter, and processors that are too old or too new. */
    { INTEL ("8F"), " " },
    { INTEL ("97"), " " },
    { INTEL ("55"), " " },
    { AMD ("19", "21"), " " },
    { AMD ("1A", "50"), " " },
    { ARM, " " },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (cases[i][0]);
      g_autoptr (PerfEventList) list =
          perf_event_list_parse ("pipeline-slots,bad-speculation", NULL);
      g_autoptr (GString) text = g_string_new (NULL);

      for (guint e = 0; e < list->n_events; e++)
        {
          const PerfEvent *event = list->events[e];

          g_string_append (text, e > 0 ? " " : "");
          for (guint t = 0; t < event->n_encodings; t++)
            {
              const PerfEncoding *term = &event->encodings[t];

              g_string_append_c (text, term->weight > 0 ? '+' : '-');
              if (ABS (term->weight) != 1)
                g_string_append_printf (text, "%d*", ABS (term->weight));
              g_string_append_printf (text, "%" G_GINT64_MODIFIER "x", term->config);
            }
          g_assert_cmpint (event->unresolved.id == PERF_CAUSE_NO_TOPDOWN, ==,
                           event->n_encodings == 0);
        }
      g_assert_cmpstr (text->str, ==, cases[i][1]);
    }
}

/* A profiler would sample cycles, and call them slots. */
static void
test_formula_is_no_counter (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (AMD ("19", "11"));
  g_autoptr (PerfEventInfo) event = lookup ("pipeline-slots");
  struct perf_event_attr attr = { 0 };

  g_assert_false (perf_event_info_get_encoding (event, NULL, NULL));
  g_assert_false (perf_event_info_fill_attr (event, 0, &attr));
}

static void
test_preset_hides_no_native_event (void)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (INTEL ("7E") SHARES);

  expect_event ("TOPDOWN:SLOTS", "cpu/slots/", "4:400");
#if defined(HAVE_LIBPFM) && defined(__x86_64__)
  expect_list ("TOPDOWN:BACKEND_BOUND_SLOTS", "topdown.backend_bound_slots");
#endif
  expect_error ("topdown:D", PERF_ERROR_SYNTAX, "pinned");
}

int
main (int argc, char **argv)
{
  g_setenv ("LIBPFM_FORCE_PMU", "icl", TRUE);
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/vendors/descriptions", test_descriptions);
  g_test_add_func ("/vendors/papi-on-one-vendor", test_papi_on_one_vendor);
  g_test_add_func ("/vendors/topdown-formulas", test_topdown_formulas);
  g_test_add_func ("/vendors/formula-is-no-counter", test_formula_is_no_counter);
  g_test_add_func ("/vendors/preset-hides-no-native-event", test_preset_hides_no_native_event);
  return g_test_run ();
}
