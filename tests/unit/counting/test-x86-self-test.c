/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The self-test on the model, which does its loops and chases in virtual time. */

#include "ctl-work.h"
#include "pmu-model.h"
#include "self-test.h"

void
ctl_work_loop (guint64 n)
{
  model_work (n, (Rates){ [CYCLES] = 1, [INSTRUCTIONS] = 2, [BRANCHES] = 1 });
}

void **
ctl_work_make_chain (gsize size)
{
  return g_new0 (void *, 1);
}

void **
ctl_work_chase (void **chain, guint64 n)
{
  model_work (n, (Rates){ [CYCLES] = 300, [INSTRUCTIONS] = 3, [CACHE_MISSES] = 1 });
  return chain;
}

static const char *
get_usual_skips (Profile profile)
{
  return profile == ALDER_LAKE || !model_answers_rdpmc () ? "user-space-reads" : "";
}

static void
test_passes (Profile profile)
{
  model_switch (1);
  expect_self_test ("", get_usual_skips (profile));
}

static void
test_miscounts_fail (Profile profile)
{
  model.doubled = 1 << INSTRUCTIONS;
  expect_self_test ("loop-instructions shared-counters", get_usual_skips (profile));
  model.doubled = 1 << BRANCHES;
  model.dead = 1 << CACHE_MISSES;
  expect_self_test ("loop-branches pointer-chase", get_usual_skips (profile));
}

static void
test_wrong_rdpmc_fails (Profile profile)
{
  if (!model_answers_rdpmc ())
    {
      g_test_skip ("This host does not trap rdpmc");
      return;
    }
  model.rdpmc_drift = 100000;
  expect_self_test ("loop-instructions loop-branches user-space-reads", "");
}

/* The library gives no number for it, so no number is wrong. */
static void
test_dead_counter_is_skipped (Profile profile)
{
  model.dead = 1 << CYCLES;
  g_setenv ("PERFQ_USER_READS", "0", TRUE);
  expect_self_test ("", "loop-cycles user-space-reads");
  g_unsetenv ("PERFQ_USER_READS");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_unsetenv ("PERFQ_USER_READS");
  add_model_test ("/self-test/passes", EVERY_PROFILE, test_passes);
  add_model_test ("/self-test/miscounts-fail", ONLY (ZEN_4), test_miscounts_fail);
  add_model_test ("/self-test/wrong-rdpmc-fails", ONLY (ICE_LAKE), test_wrong_rdpmc_fails);
  add_model_test ("/self-test/dead-counter-is-skipped", ONLY (KVM_GUEST),
                  test_dead_counter_is_skipped);
  return g_test_run ();
}
