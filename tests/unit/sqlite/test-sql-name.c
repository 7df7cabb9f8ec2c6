/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sql-name-private.h"

/* The schema is t (a, "b c", "q""q"). */
static gboolean
has_column (const char *table, const char *column, gpointer unused)
{
  static const char *const columns[] = { "a", "b c", "q\"q", NULL };

  return g_str_equal (table, "t") && g_strv_contains (columns, column);
}

static void
assert_name (const char *sql, const char *expected)
{
  char name[PERF_SQL_NAME_MAX + 1];
  gsize length = perf_sql_name (sql, has_column, NULL, name);

  g_assert_cmpstr (name, ==, expected);
  g_assert_cmpuint (length, ==, strlen (expected));
}

static void
assert_unchanged (const char *sql)
{
  assert_name (sql, sql);
}

static void
test_literals (void)
{
  assert_name ("SELECT count(*) FROM big WHERE x > 42;", "SELECT count(*) FROM big WHERE x > ?");
  assert_name ("SELECT 1, 1.5, .5, 5., 1e9, 1.5E-7, 0x1e, 1_000", "SELECT ?, ?, ?, ?, ?, ?, ?, ?");
  assert_name ("SELECT 'it''s', '', '--', '/*', x'00ff', X''", "SELECT ?, ?, ?, ?, ?, ?");
  assert_name ("VALUES (true, FALSE, NULL)", "VALUES (?, ?, ?)");
  assert_name ("SELECT 0x1e+5, a-1, a - 1, (a)-1", "SELECT ?+?, a-?, a - ?, (a)-?");
  assert_name ("SELECT -1, +2 WHERE a=-3 AND - 4", "SELECT ?, ? WHERE a=? AND ?");
  assert_name ("SELECT 'never closed", "SELECT ?");
  assert_name ("SELECT [never closed", "SELECT ?");
  assert_unchanged ("SELECT a1, t2.x, é3, max, [it's 1], `2` FROM t2 WHERE a IS NOT NULL");
}

static void
test_parameters (void)
{
  assert_unchanged ("SELECT ?, ?12, :a1, @b, $c::d");
  assert_name ("SELECT $a('), 'secret'", "SELECT $a('), ?");
}

static void
test_layout (void)
{
  assert_name ("-- secret\r\n ;\tSELECT/* secret */a\r\n  FROM t -- it's\n ; ", "SELECT a FROM t");
  assert_name ("\xef\xbb\xbfSELECT a /* secret", "SELECT a");
  assert_name ("SELECT a /*/ secret */, b", "SELECT a , b");
  assert_name ("-- secret", "");
  assert_name ("CREATE TRIGGER r AFTER DELETE ON t BEGIN SELECT 1; END;",
               "CREATE TRIGGER r AFTER DELETE ON t BEGIN SELECT ?; END");
}

static void
test_double_quotes (void)
{
  assert_name ("SELECT \"a\" FROM t WHERE \"b c\"=\"secret\"",
               "SELECT \"a\" FROM t WHERE \"b c\"=?");
  assert_name ("SELECT \"a\" FROM u", "SELECT ? FROM u");
  assert_name ("SELECT a FROM t WHERE a IN (\"t\")", "SELECT a FROM t WHERE a IN (?)");
  assert_name ("SELECT a IS DISTINCT FROM \"secret\"", "SELECT a IS DISTINCT FROM ?");
  assert_name ("INSERT INTO \"t\" (\"a\") VALUES (\"a\") RETURNING \"a\"",
               "INSERT INTO \"t\" (\"a\") VALUES (?) RETURNING \"a\"");
  assert_name ("UPDATE OR IGNORE \"t\" SET \"a\" = a OR NOT \"secret\"",
               "UPDATE OR IGNORE \"t\" SET \"a\" = a OR NOT ?");
  assert_unchanged ("DROP TABLE IF EXISTS \"u\"");
  assert_unchanged ("ALTER TABLE u ADD b REFERENCES \"v\"");
  assert_unchanged ("SELECT \"q\"\"q\" FROM \"main\".\"t\"");
  assert_unchanged ("SELECT \"u\".\"x\" AS \"y\", \"f\"(z) FROM \"u\" JOIN \"v\"");
}

static void
test_words_as_values (void)
{
  assert_name ("PRAGMA key = secret", "PRAGMA key = ?");
  assert_name ("pragma main.key=[secret];", "pragma main.key=?");
  assert_name ("PRAGMA key(secret)", "PRAGMA key(?)");
  assert_name ("ATTACH DATABASE secret AS db KEY key", "ATTACH DATABASE ? AS db KEY ?");
  assert_name ("ATTACH \"secret\" || `secret` AS \"db\"", "ATTACH ? || ? AS \"db\"");
  assert_name ("VACUUM main INTO \"secret\"", "VACUUM main INTO ?");
  assert_name ("CREATE TABLE u (a DEFAULT secret, b DEFAULT [secret], c DEFAULT -1)",
               "CREATE TABLE u (a DEFAULT ?, b DEFAULT ?, c DEFAULT ?)");
  assert_name ("SELECT RAISE(ABORT, secret)", "SELECT RAISE(ABORT, ?)");
  assert_name ("CREATE VIRTUAL TABLE v USING csv(data=secret)",
               "CREATE VIRTUAL TABLE v USING csv(?)");
  assert_unchanged ("PRAGMA journal_mode");
  assert_unchanged ("INSERT INTO t DEFAULT VALUES");
  assert_unchanged ("CREATE TABLE u (a REFERENCES t ON DELETE SET DEFAULT ON UPDATE SET NULL)");
}

static void
test_length (void)
{
  g_autofree char *fits = g_strnfill (PERF_SQL_NAME_MAX, 'a');
  g_autofree char *huge = g_strnfill (10000000, 'a');
  g_autofree char *literal = g_strconcat ("SELECT '", huge, "' FROM t", NULL);

  assert_unchanged (fits);
  assert_name (huge, fits);
  assert_name (literal, "SELECT ? FROM t");
}

/* Whatever the values and the comments hold, the name is the same. */
static void
test_values_never_show (void)
{
  static const char alphabet[] = "'\"`[]-/*;\n x1.$(\\\xc3";
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (int i = 0; i < 20000; i++)
    {
      g_autoptr (GString) sql = g_string_new ("SELECT ");

      for (const char *quote = "'\""; *quote != '\0'; quote++)
        {
          g_string_append_printf (sql, "%c!", *quote);
          for (int n = g_rand_int_range (rand, 0, 8); n > 0; n--)
            {
              char c = alphabet[g_rand_int_range (rand, 0, sizeof alphabet - 1)];

              g_string_append_c (sql, c);
              if (c == *quote)
                g_string_append_c (sql, c);
            }
          g_string_append_printf (sql, "%c, /* %c */ ", *quote,
                                  alphabet[i % (sizeof alphabet - 1)]);
        }
      g_string_append_printf (sql, "%g FROM t", g_rand_double_range (rand, -1e7, 1e7));

      assert_name (sql->str, "SELECT ?, ?, ? FROM t");
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/sql-name/literals-become-marks", test_literals);
  g_test_add_func ("/sql-name/parameters-stay", test_parameters);
  g_test_add_func ("/sql-name/comments-and-layout-go", test_layout);
  g_test_add_func ("/sql-name/double-quotes-stay-only-on-known-names", test_double_quotes);
  g_test_add_func ("/sql-name/bare-words-can-be-values", test_words_as_values);
  g_test_add_func ("/sql-name/length-is-bounded", test_length);
  g_test_add_func ("/sql-name/values-never-show", test_values_never_show);

  return g_test_run ();
}
