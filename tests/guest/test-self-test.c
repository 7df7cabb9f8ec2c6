/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* “perfqctl doctor --self-test”. The emulated PMU counts neither branches nor cache misses. */

#include "pmu.h"

#include "self-test.h"

static void
test_passes (Reads reads)
{
  expect_self_test ("", reads == IN_USER_SPACE ? "loop-branches pointer-chase"
                                               : "loop-branches pointer-chase user-space-reads");
}

/* A shorter cycle could stay in the cache. */
static void
test_chain_is_one_cycle (void)
{
  const gsize size = 1 << 20;
  g_autofree void **chain = ctl_work_make_chain (size);

  g_assert_true (ctl_work_chase (chain, size / CTL_LINE_BYTES) == chain);
  g_assert_true (ctl_work_chase (chain, size / CTL_LINE_BYTES / 2) != chain);
}

void
add_self_test_tests (void)
{
  add_test_for_each_read ("/self-test/passes", test_passes);
  add_guest_test ("/self-test/chain-is-one-cycle", test_chain_is_one_cycle);
}
