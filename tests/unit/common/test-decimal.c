/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-decimal.h"

#include <math.h>

static void
assert_as_printf (double value)
{
  const struct
  {
    const char *format;
    char *(*write) (char *to, double value);
  } ways[] = {
    { "%.0f", pq_decimal_write_whole },
    { "%#.3g", pq_decimal_write_short },
    { "%.17g", pq_decimal_write_exact },
  };

  for (guint i = 0; i < G_N_ELEMENTS (ways); i++)
    {
      char expected[PQ_DECIMAL_SIZE], written[PQ_DECIMAL_SIZE];
      const char *end = ways[i].write (written, value);

      g_assert_cmpstr (written, ==,
                       g_ascii_formatd (expected, sizeof expected, ways[i].format, value));
      g_assert_true (end == written + strlen (written));
    }
}

static void
assert_neighbours_as_printf (double value)
{
  assert_as_printf (nextafter (value, -INFINITY));
  assert_as_printf (value);
  assert_as_printf (nextafter (value, INFINITY));
}

static void
test_edges (void)
{
  const double edges[] = { 0, -0.0, -1.5, NAN, INFINITY, G_MAXDOUBLE, 99.95, 9.995, 0.9995 };

  for (guint i = 0; i < G_N_ELEMENTS (edges); i++)
    assert_neighbours_as_printf (edges[i]);
  for (int power = -20; power < 70; power++)
    {
      assert_neighbours_as_printf (pow (10, power));
      assert_neighbours_as_printf (pow (2, power));
    }

  /* These are ties, or as near as a double can be. */
  for (guint i = 0; i < 3000; i++)
    {
      assert_neighbours_as_printf (i / 32.0);
      assert_neighbours_as_printf (i / 200.0);
      assert_neighbours_as_printf (1e14 + i / 16.0);
    }
}

static void
test_random (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);

  for (guint i = 0; i < 50000; i++)
    assert_as_printf (ldexp (g_rand_double (rand), g_rand_int_range (rand, -12, 55)));
}

static void
test_places (void)
{
  const struct
  {
    guint64 count;
    guint places;
    const char *text;
  } cases[] = {
    { 0, 0, "0" },
    { 0, 9, "0" },
    { 1200, 0, "1200" },
    { 2500, 9, "0.0000025" },
    { 100000000000, 9, "100" },
    { G_MAXUINT64, 9, "18446744073.709551615" },
    { G_MAXUINT64, 20, "0.18446744073709551615" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      char written[PQ_DECIMAL_SIZE];

      pq_decimal_write (written, cases[i].count, cases[i].places);
      g_assert_cmpstr (written, ==, cases[i].text);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/decimal/edges-and-ties-are-as-printf", test_edges);
  g_test_add_func ("/decimal/any-double-is-as-printf", test_random);
  g_test_add_func ("/decimal/counts-keep-every-digit", test_places);
  return g_test_run ();
}
