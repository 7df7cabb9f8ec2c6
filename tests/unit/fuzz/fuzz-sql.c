/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fuzz.h"
#include "perf-sql-name-private.h"
#include "perf-sql-token-private.h"

static gboolean
has_column (const char *table, const char *column, gpointer unused)
{
  return strlen (table) == strlen (column);
}

/* The same SQL with more digits in each blob and fraction, and a comment for each space. Strings
 * and integers stay, since some places take them for names and positions. */
static char *
change_values (const char *sql)
{
  GString *changed = g_string_new (NULL);
  PerfSqlToken token = { .end = sql };

  while ((token = perf_sql_token_scan (token.end)).kind != PERF_SQL_TOKEN_END)
    {
      gsize length = token.end - token.start;

      g_assert_true (token.end > token.start);

      if (token.spaced)
        g_string_append (changed, " /* it's */ ");

      g_string_append_len (changed, token.start, (gssize) length);
      if (token.kind == PERF_SQL_TOKEN_STRING && *token.start != '\'')
        g_string_insert (changed, (gssize) changed->len - 1, "77");
      else if (token.kind == PERF_SQL_TOKEN_NUMBER && g_ascii_isdigit (token.end[-1]) &&
               memchr (token.start, '.', length) != NULL)
        g_string_append (changed, "77");
    }

  return g_string_free (changed, FALSE);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *sql = g_strndup ((const char *) data, size);
  g_autofree char *changed = change_values (sql != NULL ? sql : "");
  char name[PERF_SQL_NAME_MAX + 1];
  char changed_name[PERF_SQL_NAME_MAX + 1];
  gsize length = perf_sql_name (sql != NULL ? sql : "", has_column, NULL, name);

  g_assert_cmpuint (length, ==, strlen (name));
  g_assert_cmpuint (length, <=, PERF_SQL_NAME_MAX);

  /* A name tells nothing about the values. */
  perf_sql_name (changed, has_column, NULL, changed_name);
  g_assert_cmpstr (name, ==, changed_name);
  return 0;
}
