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
  assert_name ("SELECT a FROM t WHERE a IN (\"t\")", "SELECT a FROM t WHERE a IN (?, ...)");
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
test_lists (void)
{
  static const char *const lists[] = {
    "()", "(1)", "(?)", "(1, 2, 3)", "( -1,'a' , x'00',NULL, +2.5 )", "(?1, ?2)", "(:a, @b, \"c\")",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      g_autofree char *sql = g_strdup_printf ("SELECT a FROM t WHERE a IN %s AND b", lists[i]);

      assert_name (sql, "SELECT a FROM t WHERE a IN (?, ...) AND b");
    }

  assert_name ("SELECT (a, b) not in((1, 2), (3,4))", "SELECT (a, b) not in ((?, ?), ...)");
  assert_name ("SELECT a IN (f(1), f(2), b, 3, 4)", "SELECT a IN (f(?), ..., b, ?, ...)");
  assert_name ("SELECT ?1, a IN (?2, ?3), ?4, :b", "SELECT ?1, a IN (?, ...), ?, :b");
  assert_name ("SELECT a IN (SELECT 1, 2), f(1, 2)", "SELECT a IN (SELECT ?, ?), f(?, ?)");
  assert_unchanged ("SELECT a IN (b, b, c)");
  assert_name ("SELECT QUOTE(?)", "SELECT QUOTE(?), ...");
  assert_name ("SELECT QUOTE(?), QUOTE(?), QUOTE(?)", "SELECT QUOTE(?), ...");
  assert_unchanged ("SELECT QUOTE(?), QUOTE(?) FROM t");
}

static void
test_rows (void)
{
  assert_name ("INSERT INTO t VALUES (1, 2)", "INSERT INTO t VALUES (?, ?)");
  assert_name ("INSERT INTO t VALUES (1, 2),('a',NULL) , (-3, ?) RETURNING (1), (2)",
               "INSERT INTO t VALUES (?, ?) RETURNING (?), (?)");
  assert_name ("INSERT INTO t SELECT ?, -1 UNION ALL SELECT 'a', NULL UNION ALL SELECT ?, ?;",
               "INSERT INTO t SELECT ?, ?");
  assert_unchanged ("INSERT INTO t SELECT ? UNION SELECT ? UNION ALL SELECT ? FROM t");
  assert_name ("insert into t select 1 as a, 2 as b union all select 3 as a, 4 as b",
               "insert into t select ? as a, ? as b");
  assert_unchanged ("SELECT ? UNION ALL SELECT ?");
  assert_name ("VALUES (:a0, f(1)), (:a1, f(2))", "VALUES (:a0, f(?))");
  assert_name ("VALUES (1), (2), (f(3)), (f(4))", "VALUES (?), (f(?))");
  assert_name ("SELECT a IN (VALUES (1), (2)), (3)", "SELECT a IN (VALUES (?)), (?)");
}

static void
test_savepoints (void)
{
  assert_name ("SAVEPOINT s14_x7", "SAVEPOINT ?");
  assert_name ("savepoint savepoint;", "savepoint ?");
  assert_name ("RELEASE [s1]", "RELEASE ?");
  assert_name ("RELEASE SAVEPOINT \"s1\"", "RELEASE SAVEPOINT ?");
  assert_name ("ROLLBACK TO 's1'", "ROLLBACK TO ?");
  assert_name ("ROLLBACK TRANSACTION TO SAVEPOINT s1 ;", "ROLLBACK TRANSACTION TO SAVEPOINT ?");
  assert_unchanged ("ROLLBACK TRANSACTION");
}

static void
test_tables (void)
{
  static const char *const quotes[] = { "\"u\"", "'u'", "[u]", "true" };
  static const char *const statements[] = {
    "SELECT * FROM @, @ x, (@, (@ JOIN @)), main.@, @.v",
    "SELECT * FROM (SELECT b FROM @, @), @ JOIN v ON f(b, c), @",
    "SELECT * FROM v JOIN w ON b IS DISTINCT FROM c, @ WHERE b NOT IN @",
    "WITH @ AS (SELECT b), @ AS MATERIALIZED (SELECT b), @ AS NOT MATERIALIZED (SELECT b) SELECT b",
    "UPDATE OR FAIL @ SET b = c FROM @, @",
    "REPLACE INTO @ DEFAULT VALUES",
    "DELETE FROM @",
    "ALTER TABLE @ RENAME TO @",
    "CREATE TRIGGER r AFTER INSERT ON @ BEGIN DELETE FROM @; END",
    "CREATE INDEX i ON @ (b)",
    "DROP VIEW @",
    "ANALYZE @",
    "REINDEX @",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (statements) * G_N_ELEMENTS (quotes); i++)
    {
      g_autoptr (GString) sql = g_string_new (statements[i / G_N_ELEMENTS (quotes)]);

      g_string_replace (sql, "@", quotes[i % G_N_ELEMENTS (quotes)], 0);
      assert_unchanged (sql->str);
    }

  assert_unchanged ("SELECT \"a\" FROM \"u\" \"x\", \"t\" INDEXED BY \"i\"");
  assert_unchanged ("CREATE TABLE \"u\" (\"b\" text NULL, \"c\" REFERENCES \"v\" (\"d\"))");
  assert_unchanged ("SELECT f(a) AS \"n\" FROM t ORDER BY \"n\"");
}

/* No table is known to have these columns, as with a view. */
static void
test_columns (void)
{
  assert_unchanged ("UPDATE v SET \"b\" = ?, \"c\" = ?, (\"d\", \"e\") = (?, ?)");
  assert_unchanged (
      "WITH c(\"m\", \"n\") AS (SELECT b, c), d(\"o\") AS (SELECT b) SELECT \"n\", \"o\"");
  assert_unchanged ("SELECT (WITH RECURSIVE \"c\"(\"m\") AS (SELECT b) SELECT \"m\")");
  assert_unchanged (
      "SELECT b \"k\", ? \"l\", u.b \"m\", f(b) \"n\", CASE b WHEN c THEN d END \"o\" "
      "FROM u, v \"w\" ORDER BY \"k\", \"l\", \"m\", \"n\", \"o\"");
  assert_unchanged ("SELECT * FROM v JOIN w USING (\"b\", \"c\")");
  assert_unchanged ("CREATE VIEW main.v (\"b\", \"c\") AS SELECT b, c");
  assert_unchanged ("CREATE TABLE u (b REFERENCES v ON DELETE SET NULL, \"c\", "
                    "UNIQUE (\"b\", \"c\"), PRIMARY KEY (\"c\"))");
}

static void
test_values_beside_tables (void)
{
  static const char *const quotes[] = { "\"secret\"", "'secret'" };
  static const char *const statements[] = {
    "SELECT @, @ AS materialized FROM f(@, @), (SELECT @, @), (VALUES (@, @))",
    "SELECT * FROM u JOIN v ON @ AND (@, @) = (b, c) AND b IS NOT DISTINCT FROM @",
    "SELECT * FROM u GROUP BY @, @ UNION SELECT @, @ FROM u ORDER BY @, @ LIMIT @, @",
    "DELETE FROM u RETURNING @, @",
    "INSERT INTO u SELECT * FROM v JOIN w ON @ ON CONFLICT DO UPDATE SET b = @, (c, d) = (@, @)",
    "CREATE VIEW v AS SELECT * FROM u JOIN w ON @",
    "CREATE TRIGGER r DELETE ON u WHEN @ BEGIN DELETE FROM u; SELECT @, @; END",
    "CREATE TABLE u (b DEFAULT @ CHECK (@), c AS (f(@, @)))",
    "SELECT NOT EXISTS (SELECT @, @), EXISTS (VALUES (@, @))",
    "VACUUM INTO f(@, @)",
    "UPDATE u SET b = (@), c = f(@, @), d = NOT @ WHERE (@, @) RETURNING @, @",
    "UPDATE u SET b = @ ORDER BY @, @ LIMIT @, @",
    "CREATE TRIGGER r DELETE ON u BEGIN UPDATE u SET b = @; SELECT @, @; END",
    "WITH c AS (VALUES (@, @)), d AS NOT MATERIALIZED (SELECT @) SELECT f(@, @), (@)",
    "WITH c AS (SELECT @) UPDATE u SET b = f(@)",
    "WITH c AS (SELECT @) DELETE FROM u WHERE f(@)",
    "WITH c AS (SELECT @) INSERT INTO u VALUES (@, @)",
    "SELECT key(@), view IN (@), view AND (@), with IN (@), (with LIKE (@)), with recursive, f(@)",
    "SELECT DISTINCT @, NOT @, CASE @ WHEN @ THEN @ ELSE @ END, b LIKE @ ESCAPE @, u.b IS @",
    "SELECT f() OVER (ORDER BY b, c ROWS @ PRECEDING) FROM u, v ON @ LIMIT 1. OFFSET @",
    "CREATE TABLE u (b, c DEFAULT @, CHECK (@), d DEFAULT (key(@)))",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (statements) * G_N_ELEMENTS (quotes); i++)
    {
      g_autoptr (GString) sql = g_string_new (statements[i / G_N_ELEMENTS (quotes)]);
      char name[PERF_SQL_NAME_MAX + 1];

      g_string_replace (sql, "@", quotes[i % G_N_ELEMENTS (quotes)], 0);
      perf_sql_name (sql->str, has_column, NULL, name);
      g_assert_cmpstr (strstr (name, "secret"), ==, NULL);
    }
}

static void
test_positions (void)
{
  assert_name ("SELECT a, b FROM t GROUP BY 1, 2 ORDER BY 2 DESC, 1 LIMIT 1, 2",
               "SELECT a, b FROM t GROUP BY 1, 2 ORDER BY 2 DESC, 1 LIMIT ?, ?");
  assert_name ("SELECT f() OVER (ORDER BY 1) ORDER BY 1 + a, -1, f(a, 1), 1.5, 4000000000",
               "SELECT f() OVER (ORDER BY ?) ORDER BY ? + a, ?, f(a, ?), ?, ?");
}

static void
test_length (void)
{
  g_autofree char *fits = g_strnfill (PERF_SQL_NAME_MAX, 'a');
  g_autofree char *over = g_strnfill (PERF_SQL_NAME_MAX + 1, 'a');
  g_autofree char *cut = g_strdup_printf ("%.640s ...6a424025ce84288c... %.360s", fits, fits);
  g_autofree char *huge = g_strnfill (10000000, 'a');
  g_autofree char *literal = g_strconcat ("SELECT '", huge, "' FROM t", NULL);

  assert_unchanged (fits);
  assert_name (over, cut);
  assert_name (literal, "SELECT ? FROM t");
}

static void
append_value (GString *sql, GRand *values, gboolean in_list)
{
  static const char *const forms[][2] = {
    { "777", "" },   { "-777", ".5" }, { "'777),(", "'" }, { "\"777", "\"" },
    { "0x777", "" }, { "?777", "" },   { "+777", "e-3" },
  };
  const char *const *form = forms[g_rand_int_range (values, 0, G_N_ELEMENTS (forms))];

  /* Elsewhere a parameter keeps its number. */
  if (*form[0] == '?' && !in_list)
    form = forms[0];
  g_string_append_printf (sql, "%s%d%s", form[0], g_rand_int_range (values, 0, 99), form[1]);
}

/* In a pattern, $ is a value, * a list of them, and # rows of two. */
static char *
fill_pattern (const char *pattern, GRand *values)
{
  GString *sql = g_string_new (NULL);

  for (const char *p = pattern; *p != '\0'; p++)
    {
      int n_items = *p == '$' ? 1 : g_rand_int_range (values, 1, 12);

      if (strchr ("$*#", *p) == NULL)
        {
          g_string_append_c (sql, *p);
          continue;
        }

      for (int i = 0; i < n_items; i++)
        {
          g_string_append (sql, i > 0 ? ", " : "");
          if (*p == '#')
            {
              append_value (g_string_append_c (sql, '('), values, FALSE);
              g_string_append (sql, ", ");
            }
          append_value (sql, values, *p == '*');
          g_string_append (sql, *p == '#' ? ")" : "");
        }
    }

  return g_string_free (sql, FALSE);
}

/* Half of them are too long to keep whole, and differ only in the part that is cut out. */
static char *
make_pattern (GRand *rand)
{
  static const char *const tables[] = { "t", "t, \"u\"", "t, \"v\"", "t, 'w'", "t, (VALUES #)" };
  static const char *const terms[] = {
    "a = $",       "\"a\" = $",     "\"b c\" = $",          "a IN (*)",          "a NOT IN (*)",
    "a IN (b, *)", "(a, b) IN (#)", "a IN (SELECT $)",      "a IN \"u\"",        "f($) > 0 - a",
    "f($, $)",     "a IS NULL",     "(a, b) IN (VALUES #)", "a BETWEEN $ AND $",
  };
  g_autofree char *padding = g_strnfill (g_rand_boolean (rand) ? 700 : 1, 'p');
  GString *pattern = g_string_new (NULL);

  g_string_printf (pattern, "SELECT %s, b FROM %s WHERE b", padding,
                   tables[g_rand_int_range (rand, 0, G_N_ELEMENTS (tables))]);
  for (int n = g_rand_int_range (rand, 0, 4); n > 0; n--)
    g_string_append_printf (pattern, " AND %s",
                            terms[g_rand_int_range (rand, 0, G_N_ELEMENTS (terms))]);
  g_string_append_printf (pattern, " ORDER BY %d, %s LIMIT $", g_rand_int_range (rand, 1, 3),
                          padding);

  return g_string_free (pattern, FALSE);
}

static void
test_one_name_for_each_pattern (void)
{
  g_autoptr (GHashTable) patterns = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);

  for (int i = 0; i < 4000; i++)
    {
      char *pattern = make_pattern (rand);
      g_autofree char *sql = fill_pattern (pattern, rand);
      g_autofree char *twin = fill_pattern (pattern, rand);
      char name[PERF_SQL_NAME_MAX + 1];
      g_auto (GStrv) parts = NULL;

      perf_sql_name (sql, has_column, NULL, name);
      assert_name (twin, name);

      if (g_hash_table_contains (patterns, name))
        g_assert_cmpstr (g_hash_table_lookup (patterns, name), ==, pattern);
      g_hash_table_insert (patterns, g_strdup (name), pattern);

      /* The hash may have any digits. */
      parts = g_strsplit (name, "...", -1);
      for (char **part = parts; *part != NULL; part++)
        g_assert_true (strstr (*part, "777") == NULL || strspn (*part, "0123456789abcdef") == 16);
    }

  g_assert_cmpuint (g_hash_table_size (patterns), >, 1500);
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
  g_test_add_func ("/sql-name/lists-fold", test_lists);
  g_test_add_func ("/sql-name/rows-fold", test_rows);
  g_test_add_func ("/sql-name/savepoints-fold", test_savepoints);
  g_test_add_func ("/sql-name/tables-stay-however-quoted", test_tables);
  g_test_add_func ("/sql-name/columns-stay-where-the-grammar-needs-them", test_columns);
  g_test_add_func ("/sql-name/values-beside-tables-go", test_values_beside_tables);
  g_test_add_func ("/sql-name/column-positions-stay", test_positions);
  g_test_add_func ("/sql-name/only-values-may-differ-under-a-name", test_one_name_for_each_pattern);
  g_test_add_func ("/sql-name/length-is-bounded", test_length);
  g_test_add_func ("/sql-name/values-never-show", test_values_never_show);

  return g_test_run ();
}
