/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sql-name-private.h"

#include "perf-sql-token-private.h"

/* Bounds the schema look-ups for one quoted word. Columns of further tables are masked. */
#define MAX_TABLES 16

#define is_keyword perf_sql_token_is_keyword
#define is_symbol perf_sql_token_is_symbol

/* After these a sign belongs to the number; after any other word it is an operator. */
#define BEFORE_OPERAND                                                                             \
  "SELECT WHERE AND OR NOT IS BETWEEN CASE WHEN THEN ELSE BY LIMIT OFFSET ON HAVING DEFAULT "      \
  "DISTINCT ALL FROM LIKE GLOB RETURNING"

/* The current token and its neighbours. */
typedef struct
{
  PerfSqlToken before[4]; /* the nearest first */
  PerfSqlToken token;
  PerfSqlToken next;
} Window;

typedef struct
{
  Window at;
  PerfSqlToken first;
  gboolean is_virtual_table;
  gboolean in_values;
  gboolean names_are_values; /* in ATTACH, and after VACUUM INTO */

  const char *sql;
  PerfSqlColumnFunc has_column;
  gpointer user_data;
  GPtrArray *tables; /* (owned) (nullable) found when the first quoted word needs them */

  char *name;
  gsize length;
} Namer;

static void
window_init (Window *self, const char *sql)
{
  *self = (Window){ .next = perf_sql_token_scan (sql) };

  while (is_symbol (&self->next, ';'))
    self->next = perf_sql_token_scan (self->next.end);
}

static gboolean
window_advance (Window *self)
{
  for (gsize i = G_N_ELEMENTS (self->before) - 1; i > 0; i--)
    self->before[i] = self->before[i - 1];
  self->before[0] = self->token;
  self->token = self->next;
  self->next = perf_sql_token_scan (self->token.end);

  return self->token.kind != PERF_SQL_TOKEN_END;
}

/* Whether the grammar wants a table's name after the token `distance` places back. */
static gboolean
expects_table (const Window *at, guint distance)
{
  const PerfSqlToken *word = &at->before[distance];

  return is_keyword (word, "JOIN INTO UPDATE TABLE EXISTS REFERENCES") ||
         (distance == 0 && is_keyword (word + 1, "OR") && is_keyword (word + 2, "UPDATE")) ||
         (is_keyword (word, "FROM") && !is_keyword (word + 1, "DISTINCT"));
}

static GPtrArray *
find_tables (const char *sql)
{
  GPtrArray *tables = g_ptr_array_new_with_free_func (g_free);
  Window at;

  window_init (&at, sql);
  while (tables->len < MAX_TABLES && window_advance (&at))
    {
      /* ON is for CREATE INDEX and CREATE TRIGGER. A name that is no table finds no column. */
      if (perf_sql_token_is_name (&at.token) && !is_symbol (&at.next, '.') &&
          (expects_table (&at, is_symbol (&at.before[0], '.') ? 2 : 0) ||
           is_keyword (&at.before[0], "ON")))
        g_ptr_array_add (tables, perf_sql_token_dup_name (&at.token));
    }

  return tables;
}

static gboolean
is_known_column (Namer *self)
{
  g_autofree char *column = perf_sql_token_dup_name (&self->at.token);

  if (self->tables == NULL)
    self->tables = find_tables (self->sql);

  for (guint i = 0; i < self->tables->len; i++)
    if (self->has_column (self->tables->pdata[i], column, self->user_data))
      return TRUE;

  return FALSE;
}

/* A word in double quotes is a string wherever an expression may stand, unless it names a
 * column. */
static gboolean
quoted_is_name (Namer *self)
{
  const Window *at = &self->at;

  if (is_symbol (&at->before[0], '.') || is_symbol (&at->next, '.') || is_symbol (&at->next, '(') ||
      expects_table (at, 0) || is_keyword (&at->before[0], "AS INDEX VIEW TRIGGER"))
    return TRUE;

  return !self->in_values && is_known_column (self);
}

/* The places where SQLite takes any word, quoted or not, for a string. */
static gboolean
name_is_value (Namer *self)
{
  const Window *at = &self->at;

  if (self->names_are_values)
    return !is_keyword (&at->token, "AS") && !is_keyword (&at->before[0], "AS") &&
           !(is_keyword (&at->token, "DATABASE") && at->before[0].start == self->first.start) &&
           !(is_keyword (&at->token, "KEY") && is_keyword (&at->before[1], "AS"));

  if (is_keyword (&at->before[0], "DEFAULT"))
    return !is_keyword (&at->token, "VALUES") && !is_keyword (&at->before[1], "SET");

  return is_symbol (&at->before[0], ',') && is_symbol (&at->before[2], '(') &&
         is_keyword (&at->before[3], "RAISE");
}

static gboolean
is_value (Namer *self)
{
  const Window *at = &self->at;

  if (!perf_sql_token_is_name (&at->token))
    return at->token.kind == PERF_SQL_TOKEN_STRING || at->token.kind == PERF_SQL_TOKEN_NUMBER;

  if (name_is_value (self))
    return TRUE;

  if (at->token.kind == PERF_SQL_TOKEN_QUOTED)
    return !quoted_is_name (self);

  return is_keyword (&at->token, "TRUE FALSE") ||
         (is_keyword (&at->token, "NULL") && !is_keyword (&at->before[0], "IS NOT SET"));
}

static gboolean
is_sign_of_number (const Window *at)
{
  const PerfSqlToken *before = &at->before[0];

  if (at->next.kind != PERF_SQL_TOKEN_NUMBER ||
      !(is_symbol (&at->token, '-') || is_symbol (&at->token, '+')))
    return FALSE;

  return before->kind == PERF_SQL_TOKEN_SYMBOL ? *before->start != ')'
                                               : is_keyword (before, BEFORE_OPERAND);
}

static void
append (Namer *self, gboolean spaced, const char *text, gsize length)
{
  if (spaced && self->length > 0)
    self->name[self->length++] = ' ';

  length = MIN (length, PERF_SQL_NAME_MAX - self->length);
  memcpy (self->name + self->length, text, length);
  self->length += length;
}

/* The arguments of a pragma or of a virtual table have no grammar that tells names from values.
 * Returns what stands for all of them, if they start here. */
static const char *
mask_for_arguments (Namer *self)
{
  const Window *at = &self->at;

  if (is_symbol (&at->token, '(') &&
      (self->is_virtual_table || is_keyword (&self->first, "PRAGMA")))
    return "(?)";

  if (is_symbol (&at->token, '=') && is_keyword (&self->first, "PRAGMA"))
    return at->token.spaced ? "= ?" : "=?";

  return NULL;
}

static void
follow_clause (Namer *self)
{
  const PerfSqlToken *token = &self->at.token;

  if (token->start == self->first.start)
    {
      self->names_are_values = is_keyword (token, "ATTACH DETACH");
      self->is_virtual_table =
          is_keyword (&self->at.next, "VIRTUAL") && is_keyword (token, "CREATE");
    }

  if (is_keyword (token, "INTO") && is_keyword (&self->first, "VACUUM"))
    self->names_are_values = TRUE;
  else if (is_keyword (token, self->in_values ? "SELECT ON RETURNING" : "VALUES"))
    self->in_values = !self->in_values;
}

gsize
perf_sql_name (const char *sql,
               PerfSqlColumnFunc has_column,
               gpointer user_data,
               char name[PERF_SQL_NAME_MAX + 1])
{
  Namer self = { .sql = sql, .has_column = has_column, .user_data = user_data, .name = name };
  Window *at = &self.at;

  window_init (at, sql);
  self.first = at->next;

  while (self.length < PERF_SQL_NAME_MAX && window_advance (at))
    {
      gboolean spaced = at->token.spaced;
      const char *mask = mask_for_arguments (&self);

      if (mask != NULL)
        {
          append (&self, spaced, mask, strlen (mask));
          break;
        }

      if (is_symbol (&at->token, ';') && at->next.kind == PERF_SQL_TOKEN_END)
        break;

      if (is_sign_of_number (at))
        window_advance (at);

      if (is_value (&self))
        append (&self, spaced, "?", 1);
      else
        append (&self, spaced, at->token.start, at->token.end - at->token.start);

      follow_clause (&self);
    }

  g_clear_pointer (&self.tables, g_ptr_array_unref);
  name[self.length] = '\0';
  return self.length;
}
