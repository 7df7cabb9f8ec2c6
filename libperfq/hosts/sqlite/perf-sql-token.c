/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sql-token-private.h"

static gboolean
is_word_char (char c)
{
  return g_ascii_isalnum (c) || c == '_' || c == '$' || (guchar) c >= 0x80;
}

static gboolean
is_space (char c)
{
  return c == ' ' || (c >= '\t' && c <= '\r');
}

static const char *
skip_word (const char *p)
{
  while (is_word_char (*p))
    p++;

  return p;
}

static const char *
skip_space_and_comments (const char *p)
{
  for (;;)
    {
      if (is_space (*p))
        p++;
      else if (p[0] == '\xef' && p[1] == '\xbb' && p[2] == '\xbf')
        p += 3;
      else if (p[0] == '-' && p[1] == '-')
        p = strchrnul (p, '\n');
      else if (p[0] == '/' && p[1] == '*')
        {
          const char *end = strstr (p + 2, "*/");

          p = end != NULL ? end + 2 : strchr (p, '\0');
        }
      else
        return p;
    }
}

/* Takes in letters too, for hexadecimal digits, exponents and separators. */
static const char *
skip_number (const char *p)
{
  gboolean hex = p[0] == '0' && (p[1] == 'x' || p[1] == 'X');

  p = skip_word (p);
  if (hex)
    return p;

  if (*p == '.')
    p = skip_word (p + 1);
  if ((p[-1] == 'e' || p[-1] == 'E') && (*p == '+' || *p == '-') && g_ascii_isdigit (p[1]))
    p = skip_word (p + 1);

  return p;
}

/* Tcl's forms, $a::b and $a(anything), are one token, whose quotes open no string. */
static const char *
skip_named_parameter (const char *p)
{
  p = skip_word (p + 1);
  while (p[0] == ':' && p[1] == ':')
    p = skip_word (p + 2);

  if (*p != '(')
    return p;

  p += strcspn (p, ") \t\n\v\f\r");
  return p + (*p == ')');
}

/* p is at the opening quote. */
static void
finish_quoted (PerfSqlToken *token, PerfSqlTokenKind kind, const char *p)
{
  char quote = *p == '[' ? ']' : *p;

  p = strchrnul (p + 1, quote);
  while (quote != ']' && *p != '\0' && p[1] == quote)
    p = strchrnul (p + 2, quote);

  token->kind = *p != '\0' ? kind : PERF_SQL_TOKEN_UNCLOSED;
  token->end = p + (*p != '\0');
}

static void
finish_token (PerfSqlToken *token, PerfSqlTokenKind kind, const char *end)
{
  token->kind = kind;
  token->end = end;
}

PerfSqlToken
perf_sql_token_scan (const char *sql)
{
  const char *p = skip_space_and_comments (sql);
  PerfSqlToken token = { .start = p, .spaced = p != sql };

  if (*p == '\0')
    finish_token (&token, PERF_SQL_TOKEN_END, p);
  else if (*p == '\'')
    finish_quoted (&token, PERF_SQL_TOKEN_STRING, p);
  else if ((*p == 'x' || *p == 'X') && p[1] == '\'')
    finish_quoted (&token, PERF_SQL_TOKEN_STRING, p + 1);
  else if (*p == '"')
    finish_quoted (&token, PERF_SQL_TOKEN_QUOTED, p);
  else if (*p == '[' || *p == '`')
    finish_quoted (&token, PERF_SQL_TOKEN_BRACKETED, p);
  else if (g_ascii_isdigit (*p) || (*p == '.' && g_ascii_isdigit (p[1])))
    finish_token (&token, PERF_SQL_TOKEN_NUMBER, skip_number (p));
  else if (*p == '?')
    finish_token (&token, PERF_SQL_TOKEN_PARAMETER, p + 1 + strspn (p + 1, "0123456789"));
  else if (*p == ':' || *p == '@' || *p == '$' || *p == '#')
    finish_token (&token, PERF_SQL_TOKEN_PARAMETER, skip_named_parameter (p));
  else if (is_word_char (*p))
    finish_token (&token, PERF_SQL_TOKEN_WORD, skip_word (p));
  else
    finish_token (&token, PERF_SQL_TOKEN_SYMBOL, p + 1);

  return token;
}

gboolean
perf_sql_token_is_keyword (const PerfSqlToken *self, const char *keywords)
{
  if (self->kind != PERF_SQL_TOKEN_WORD)
    return FALSE;

  for (const char *k = keywords; *k != '\0'; k += *k == ' ')
    {
      const char *p = self->start;

      /* No other character of a word becomes a letter without this bit. */
      while (p < self->end && g_ascii_isupper (*k) && (*p & ~0x20) == *k)
        p++, k++;

      if (p == self->end && !g_ascii_isupper (*k))
        return TRUE;

      while (g_ascii_isupper (*k))
        k++;
    }

  return FALSE;
}

char *
perf_sql_token_dup_name (const PerfSqlToken *self)
{
  char *name;
  char *end;

  if (self->kind == PERF_SQL_TOKEN_WORD)
    return g_strndup (self->start, self->end - self->start);

  name = end = g_malloc (self->end - self->start);
  for (const char *p = self->start + 1; p < self->end - 1; p += *p == self->end[-1] ? 2 : 1)
    *end++ = *p;

  *end = '\0';
  return name;
}
