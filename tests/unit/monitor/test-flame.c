/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-flame.h"

/* The name is "a;\nb". "f.cold" sorts between "f" and "f;g" as text. */
#define FOLDED                                                                                     \
  "a: b;main;f;g 300\n"                                                                            \
  "a: b and more;main;f 9000\n"                                                                    \
  "a: b;main;f.cold 100\n"                                                                         \
  "a: b;main;f 200\n"                                                                              \
  "a: b;main;f;f;g 150\n"                                                                          \
  "a: b;main;f;g 50\n"                                                                             \
  "a: b;operator new(unsigned long) 200\n"

static void
test_stacks_of_the_name_are_merged (void)
{
  g_autoptr (MonitorFlame) flame = monitor_flame_new (FOLDED, "a;\nb", NULL);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < flame->frames->len; i++)
    {
      const MonitorFrame *frame = monitor_flame_get (flame, i);

      g_string_append_printf (text, "%u %s %u+%u|", frame->depth, frame->name, (guint) frame->start,
                              (guint) frame->total);
    }
  g_assert_cmpstr (text->str, ==,
                   "0 a;\\nb 0+1000|1 main 0+800|2 f 0+700|3 f 0+150|4 g 0+150|3 g 150+350|"
                   "2 f.cold 700+100|1 operator new(unsigned long) 800+200|");
  g_assert_cmpuint (flame->n_levels, ==, 5);
  g_assert_cmpuint (monitor_flame_get_fork_depth (flame), ==, 1);
  g_assert_cmpuint (monitor_flame_find (flame, 3, 150), ==, 5);
  g_assert_cmpuint (monitor_flame_find (flame, 3, 500), ==, G_MAXUINT);
  g_assert_cmpuint (monitor_flame_get_widest_child (flame, 2), ==, 5);
  g_assert_cmpuint (monitor_flame_get_neighbour (flame, 2, 1), ==, 6);
}

static void
test_a_match_below_a_match_counts_once (void)
{
  g_autoptr (MonitorFlame) flame = monitor_flame_new (FOLDED, "a;\nb", NULL);

  g_assert_cmpuint (monitor_flame_search (flame, "F"), ==, 800);
  g_assert_cmpuint (monitor_flame_search (flame, " new operator "), ==, 200);
  g_assert_cmpuint (monitor_flame_search (flame, " "), ==, 0);
}

static void
test_other_text_is_an_error (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (monitor_flame_new ("q;main 1\nq;main\n", "q", &error));
  g_assert_cmpstr (error->message, ==, "Line 2 of what perfqctl printed is not a folded stack.");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/flame/stacks-of-the-name-are-merged", test_stacks_of_the_name_are_merged);
  g_test_add_func ("/flame/a-match-below-a-match-counts-once",
                   test_a_match_below_a_match_counts_once);
  g_test_add_func ("/flame/other-text-is-an-error", test_other_text_is_an_error);
  return g_test_run ();
}
