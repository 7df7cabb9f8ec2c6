/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-event-list.h"

static void
test_names_keep_their_commas (void)
{
  const char *expected[] = { "a", "cpu/event=1,umask=2/", "mem:0x10/8:w", "b:u", NULL };
  g_auto (GStrv) names = monitor_event_list_split ("{a,cpu/event=1,umask=2/},mem:0x10/8:w,b:u");

  g_assert_cmpstrv (names, expected);
}

static void
test_toggling_keeps_other_groups (void)
{
  static const char *const cases[][3] = {
    { "", "a", "a" },
    { "a", "a", "" },
    { "ab", "a", "ab,a" },
    { "a,b,c", "a", "b,c" },
    { "a,b,c", "b", "a,c" },
    { "a,b,c", "c", "a,b" },
    { "{a,b},c", "a", "{b},c" },
    { "{a,b},c", "b", "{a},c" },
    { "{a},c", "a", "c" },
    { "c,{a}", "a", "c" },
    { "{a,b}", "c", "{a,b},c" },
    { "x/a,b/,b", "b", "x/a,b/" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *list = monitor_event_list_toggle (cases[i][0], cases[i][1]);

      g_assert_cmpstr (list, ==, cases[i][2]);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/event-list/names-keep-their-commas", test_names_keep_their_commas);
  g_test_add_func ("/event-list/toggling-keeps-other-groups", test_toggling_keeps_other_groups);
  return g_test_run ();
}
