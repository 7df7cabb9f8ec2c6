/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-passes.h"

static const PerfdCaller reader = { ":1.5", 1000 };

static void
test_only_forward (void)
{
  g_autoptr (PerfdPasses) passes = perfd_passes_new ();

  perfd_passes_begin (passes, &reader, 50, 0);
  g_assert_cmpuint (perfd_passes_find (passes, ":1.5", 50, 0)->uid, ==, 1000);
  g_assert_null (perfd_passes_find (passes, ":1.5", 49, 0));
  g_assert_null (perfd_passes_find (passes, ":1.6", 50, 0));

  perfd_passes_advance (passes, ":1.5", 100);
  g_assert_null (perfd_passes_find (passes, ":1.5", 50, 0));
  g_assert_nonnull (perfd_passes_find (passes, ":1.5", 100, 0));

  perfd_passes_end (passes, ":1.5");
  g_assert_null (perfd_passes_find (passes, ":1.5", 100, 0));
}

static void
test_a_minute_at_most (void)
{
  g_autoptr (PerfdPasses) passes = perfd_passes_new ();

  perfd_passes_begin (passes, &reader, 50, 7);
  perfd_passes_advance (passes, ":1.5", 100);
  g_assert_nonnull (perfd_passes_find (passes, ":1.5", 100, 60000006));
  g_assert_null (perfd_passes_find (passes, ":1.5", 100, 60000007));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/passes/a-verdict-covers-only-the-pages-ahead", test_only_forward);
  g_test_add_func ("/passes/a-verdict-lasts-a-minute", test_a_minute_at_most);
  return g_test_run ();
}
