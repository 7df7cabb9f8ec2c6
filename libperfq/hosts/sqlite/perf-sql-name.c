/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sql-name-private.h"

#include "perf-sql-walk-private.h"

/* These bound the look-ups for one quoted word. Further columns and aliases are masked. */
#define MAX_TABLES 16
#define MAX_ALIASES 64
/* SQLite allows 32,767 columns at most, and refuses a position past the last. */
#define MAX_POSITION_DIGITS 5

#define is_keyword perf_sql_token_is_keyword
#define is_symbol perf_sql_token_is_symbol

/* After these a sign belongs to the number; after any other word it is an operator. */
#define BEFORE_OPERAND                                                                             \
  "SELECT WHERE AND OR NOT IS BETWEEN CASE WHEN THEN ELSE BY LIMIT OFFSET ON HAVING DEFAULT "      \
  "DISTINCT ALL FROM LIKE GLOB MATCH REGEXP ESCAPE RETURNING"
/* No expression comes after these. */
#define BEFORE_NAME                                                                                \
  "AS INDEX TRIGGER COLUMN CONSTRAINT COLLATE RENAME TO ADD DROP OF OVER WINDOW USING PRAGMA "     \
  "VACUUM"
#define AFTER_POSITION "ASC DESC NULLS COLLATE LIMIT HAVING WINDOW ORDER UNION INTERSECT EXCEPT"

/* What a quoted word in an expression may name. */
typedef struct
{
  char *tables[MAX_TABLES]; /* (owned) */
  guint n_tables;
  char *aliases[MAX_ALIASES]; /* (owned) */
  guint n_aliases;
} Scope;

typedef struct
{
  PerfSqlWalk at;
  gboolean is_pragma;
  gboolean is_virtual_table;
  gboolean names_are_values; /* in ATTACH, and after VACUUM INTO */
  gboolean ends_in_savepoint;
  const char *repeats_start; /* (nullable) rows to leave out */
  const char *repeats_end;

  const char *sql;
  PerfSqlColumnFunc has_column;
  gpointer user_data;
  Scope *scope; /* (owned) (nullable) found when the first quoted word needs it */
} Namer;

/* SQLite takes a string for a name wherever it needs one. */
static gboolean
can_be_name (const PerfSqlToken *token)
{
  return perf_sql_token_is_name (token) ||
         (token->kind == PERF_SQL_TOKEN_STRING && *token->start == '\'');
}

/* One operand cannot follow another, so a quoted word here is an alias without its AS. */
static gboolean
follows_operand (const PerfSqlWalk *at)
{
  const PerfSqlToken *before = at->before;

  if (before->kind != PERF_SQL_TOKEN_WORD)
    return before->kind == PERF_SQL_TOKEN_SYMBOL ? *before->start == ')'
                                                 : before->kind != PERF_SQL_TOKEN_END;

  if (at->level.clause == PERF_SQL_CLAUSE_FROM && is_keyword (before + 1, "FROM JOIN"))
    return !is_keyword (before + 2, "DISTINCT");

  /* Elsewhere a word may be one of the many keywords that an expression follows. */
  return is_keyword (before, "END") || is_symbol (before + 1, '.') ||
         ((is_symbol (before + 1, ',') || is_keyword (before + 1, "SELECT")) &&
          !is_keyword (before, BEFORE_OPERAND));
}

static gboolean
defines_alias (const PerfSqlWalk *at)
{
  if (at->token.kind == PERF_SQL_TOKEN_STRING)
    return FALSE;

  return is_keyword (&at->before[0], "AS") ||
         (at->token.kind == PERF_SQL_TOKEN_QUOTED && follows_operand (at)) ||
         (perf_sql_walk_starts_item (at, PERF_SQL_CLAUSE_COLUMNS) &&
          at->depth <= PERF_SQL_MAX_DEPTH &&
          at->outer[at->depth - 1].clause == PERF_SQL_CLAUSE_WITH);
}

static Scope *
find_scope (const char *sql)
{
  Scope *scope = g_new0 (Scope, 1);
  gboolean after_schema = FALSE;
  PerfSqlWalk at;

  perf_sql_walk_init (&at, sql);
  while (perf_sql_walk_advance (&at))
    {
      gboolean at_table;

      if (!can_be_name (&at.token))
        continue;

      /* A name that is no table finds no column. */
      at_table = after_schema || perf_sql_walk_is_at_table (&at);
      after_schema = at_table && is_symbol (&at.next, '.');
      if (at_table && !after_schema && scope->n_tables < MAX_TABLES)
        scope->tables[scope->n_tables++] = perf_sql_token_dup_name (&at.token);
      else if (defines_alias (&at) && scope->n_aliases < MAX_ALIASES)
        scope->aliases[scope->n_aliases++] = perf_sql_token_dup_name (&at.token);
    }

  return scope;
}

static void
scope_free (Scope *scope)
{
  for (guint i = 0; i < scope->n_tables; i++)
    g_free (scope->tables[i]);
  for (guint i = 0; i < scope->n_aliases; i++)
    g_free (scope->aliases[i]);
  g_free (scope);
}

static gboolean
is_known_column (Namer *self)
{
  g_autofree char *column = perf_sql_token_dup_name (&self->at.token);

  if (self->scope == NULL)
    self->scope = find_scope (self->sql);

  for (guint i = 0; i < self->scope->n_aliases; i++)
    if (g_ascii_strcasecmp (self->scope->aliases[i], column) == 0)
      return TRUE;

  for (guint i = 0; i < self->scope->n_tables; i++)
    if (self->has_column (self->scope->tables[i], column, self->user_data))
      return TRUE;

  return FALSE;
}

/* Where even a string is a name. */
static gboolean
needs_name (const PerfSqlWalk *at)
{
  PerfSqlToken after_next;

  if (is_symbol (&at->before[0], '.') || is_symbol (&at->next, '.') ||
      perf_sql_walk_starts_item (at, PERF_SQL_CLAUSE_COLUMNS) ||
      perf_sql_walk_starts_item (at, PERF_SQL_CLAUSE_SET) || perf_sql_walk_is_at_table (at))
    return TRUE;

  /* What is left is a table of a WITH clause. */
  if (!is_keyword (&at->next, "AS") ||
      !(is_symbol (&at->before[0], ',') || is_keyword (&at->before[0], "WITH RECURSIVE")))
    return FALSE;

  after_next = perf_sql_token_scan (at->next.end);
  if (is_keyword (&after_next, "MATERIALIZED"))
    after_next = perf_sql_token_scan (after_next.end);
  return is_symbol (&after_next, '(') || is_keyword (&after_next, "NOT");
}

/* A word in double quotes is a string wherever an expression may stand, unless it names a
 * column. */
static gboolean
quoted_is_name (Namer *self)
{
  const PerfSqlWalk *at = &self->at;

  if (needs_name (at) || is_symbol (&at->next, '(') || follows_operand (at) ||
      is_keyword (&at->before[0], BEFORE_NAME) ||
      (is_keyword (&at->before[0], "BY") && is_keyword (&at->before[1], "INDEXED")))
    return TRUE;

  return !at->level.in_values && is_known_column (self);
}

/* The places where SQLite takes any word, quoted or not, for a string. */
static gboolean
name_is_value (Namer *self)
{
  const PerfSqlWalk *at = &self->at;

  if (self->names_are_values)
    return !is_keyword (&at->token, "AS") && !is_keyword (&at->before[0], "AS") &&
           !(is_keyword (&at->token, "DATABASE") && at->before[0].start == at->first.start) &&
           !(is_keyword (&at->token, "KEY") && is_keyword (&at->before[1], "AS"));

  /* It is no value, but programs make up a new one each time. */
  if (self->ends_in_savepoint)
    return at->next.kind == PERF_SQL_TOKEN_END || is_symbol (&at->next, ';');

  if (is_keyword (&at->before[0], "DEFAULT"))
    return !is_keyword (&at->token, "VALUES") && !is_keyword (&at->before[1], "SET");

  return is_symbol (&at->before[0], ',') && is_symbol (&at->before[2], '(') &&
         is_keyword (&at->before[3], "RAISE");
}

/* ORDER BY 1 and ORDER BY 2 are different statements. */
static gboolean
is_column_position (const PerfSqlWalk *at)
{
  gsize length = at->token.end - at->token.start;

  return at->level.clause == PERF_SQL_CLAUSE_ORDER &&
         (is_symbol (&at->before[0], ',') || is_keyword (&at->before[0], "BY")) &&
         length <= MAX_POSITION_DIGITS && strspn (at->token.start, "0123456789") == length &&
         (at->next.kind == PERF_SQL_TOKEN_END || is_keyword (&at->next, AFTER_POSITION) ||
          (at->next.kind == PERF_SQL_TOKEN_SYMBOL && strchr (",);", *at->next.start) != NULL));
}

static gboolean
is_value (Namer *self)
{
  const PerfSqlWalk *at = &self->at;

  if (at->token.kind == PERF_SQL_TOKEN_NUMBER)
    return !is_column_position (at);

  if (!can_be_name (&at->token))
    return at->token.kind == PERF_SQL_TOKEN_STRING || at->token.kind == PERF_SQL_TOKEN_UNCLOSED;

  if (at->token.kind == PERF_SQL_TOKEN_STRING)
    return self->names_are_values || !needs_name (at);

  if (name_is_value (self))
    return TRUE;

  if (at->token.kind == PERF_SQL_TOKEN_QUOTED)
    return !quoted_is_name (self);

  return (is_keyword (&at->token, "TRUE FALSE") && !needs_name (at)) ||
         (is_keyword (&at->token, "NULL") && at->level.clause != PERF_SQL_CLAUSE_COLUMNS &&
          !is_keyword (&at->before[0], "IS NOT SET"));
}

static gboolean
is_sign_of_number (const PerfSqlWalk *at)
{
  const PerfSqlToken *before = &at->before[0];

  if (at->next.kind != PERF_SQL_TOKEN_NUMBER ||
      !(is_symbol (&at->token, '-') || is_symbol (&at->token, '+')))
    return FALSE;

  return before->kind == PERF_SQL_TOKEN_SYMBOL ? *before->start != ')'
                                               : is_keyword (before, BEFORE_OPERAND);
}

/* The arguments of a pragma or of a virtual table have no grammar that tells names from values.
 * Returns what stands for all of them, if they start here. */
static const char *
mask_for_arguments (Namer *self)
{
  const PerfSqlWalk *at = &self->at;

  if (is_symbol (&at->token, '(') && (self->is_virtual_table || self->is_pragma))
    return "(?)";

  if (is_symbol (&at->token, '=') && self->is_pragma)
    return at->token.spaced ? "= ?" : "=?";

  return NULL;
}

/* Returns the end of a SELECT of nothing but values, or NULL if that is not what starts here. */
static const char *
scan_selected_row (const PerfSqlToken *select, guint *n_values)
{
  PerfSqlToken after = *select;
  PerfSqlToken value;

  *n_values = 0;
  do
    {
      value = perf_sql_token_scan (after.end);
      if (is_symbol (&value, '-'))
        value = perf_sql_token_scan (value.end);
      if (value.kind != PERF_SQL_TOKEN_PARAMETER && value.kind != PERF_SQL_TOKEN_NUMBER &&
          value.kind != PERF_SQL_TOKEN_STRING && !is_keyword (&value, "NULL TRUE FALSE"))
        return NULL;

      after = perf_sql_token_scan (value.end);
      if (is_keyword (&after, "AS"))
        {
          value = perf_sql_token_scan (after.end);
          after = perf_sql_token_scan (value.end);
        }
      (*n_values)++;
    }
  while (is_symbol (&after, ','));

  if (after.kind == PERF_SQL_TOKEN_END || is_symbol (&after, ';') ||
      is_keyword (&after, "UNION ON RETURNING"))
    return value.end;

  return NULL;
}

/* Django 3 and others write the rows of an INSERT as SELECT ?, ? UNION ALL SELECT ?, ?. */
static void
find_repeated_rows (Namer *self)
{
  guint n_values;
  const char *end = scan_selected_row (&self->at.token, &n_values);

  self->repeats_start = end;
  while (end != NULL)
    {
      PerfSqlToken join = perf_sql_token_scan (end);
      PerfSqlToken all = perf_sql_token_scan (join.end);
      PerfSqlToken select = perf_sql_token_scan (all.end);
      guint n_others;

      self->repeats_end = end;
      if (!is_keyword (&join, "UNION") || !is_keyword (&all, "ALL") ||
          !is_keyword (&select, "SELECT"))
        return;

      end = scan_selected_row (&select, &n_others);
      if (n_others != n_values)
        return;
    }
}

/* With DEBUG, Django follows each statement with SELECT QUOTE(?), QUOTE(?) for all its values. */
static gboolean
is_list_of_quotes (const char *sql)
{
  PerfSqlToken token = perf_sql_token_scan (sql);

  if (!is_keyword (&token, "SELECT"))
    return FALSE;

  do
    {
      token = perf_sql_token_scan (token.end);
      if (!is_keyword (&token, "QUOTE"))
        return FALSE;

      for (const char *expected = "(?)"; *expected != '\0'; expected++)
        {
          token = perf_sql_token_scan (token.end);
          if (*token.start != *expected)
            return FALSE;
        }
      token = perf_sql_token_scan (token.end);
    }
  while (is_symbol (&token, ','));

  return token.kind == PERF_SQL_TOKEN_END;
}

static void
follow_statement (Namer *self)
{
  const PerfSqlWalk *at = &self->at;
  const PerfSqlToken *token = &at->token;

  if (token->start == at->first.start)
    {
      self->is_pragma = is_keyword (token, "PRAGMA");
      self->is_virtual_table = is_keyword (&at->next, "VIRTUAL") && is_keyword (token, "CREATE");
      self->names_are_values = is_keyword (token, "ATTACH DETACH");
      self->ends_in_savepoint = is_keyword (token, "SAVEPOINT RELEASE");
    }
  else if (is_keyword (token, "INTO") && is_keyword (&at->first, "VACUUM"))
    self->names_are_values = TRUE;
  else if (is_keyword (token, "TO") && is_keyword (&at->first, "ROLLBACK"))
    self->ends_in_savepoint = TRUE;
  else if (is_keyword (token, "SELECT") && is_keyword (&at->first, "INSERT REPLACE") &&
           !is_keyword (&at->before[0], "EXCEPT INTERSECT"))
    find_repeated_rows (self);
  else if (token->end == self->repeats_start)
    self->at.next = perf_sql_token_scan (self->repeats_end);
}

static PerfSqlPiece
classify_token (Namer *self)
{
  if (self->at.token.kind == PERF_SQL_TOKEN_PARAMETER)
    return PERF_SQL_PIECE_PARAMETER;
  if (is_value (self))
    return PERF_SQL_PIECE_VALUE;

  return self->at.token.kind == PERF_SQL_TOKEN_WORD ? PERF_SQL_PIECE_WORD : PERF_SQL_PIECE_TEXT;
}

gsize
perf_sql_name (const char *sql,
               PerfSqlColumnFunc has_column,
               gpointer user_data,
               char name[PERF_SQL_NAME_MAX + 1])
{
  Namer self = { .sql = sql, .has_column = has_column, .user_data = user_data };
  PerfSqlWalk *at = &self.at;
  PerfSqlFold *fold;

  if (is_list_of_quotes (sql))
    return g_strlcpy (name, "SELECT QUOTE(?), ...", PERF_SQL_NAME_MAX + 1);

  fold = perf_sql_fold_new ();
  perf_sql_walk_init (at, sql);
  while (perf_sql_walk_advance (at))
    {
      gboolean spaced = at->token.spaced;
      const char *mask = mask_for_arguments (&self);

      if (mask != NULL)
        {
          perf_sql_fold_add (fold, PERF_SQL_PIECE_TEXT, spaced, mask, strlen (mask));
          break;
        }

      if (is_symbol (&at->token, ';') && at->next.kind == PERF_SQL_TOKEN_END)
        break;

      if (is_sign_of_number (at))
        perf_sql_walk_advance (at);

      perf_sql_fold_add (fold, classify_token (&self), spaced, at->token.start,
                         at->token.end - at->token.start);
      follow_statement (&self);
    }

  g_clear_pointer (&self.scope, scope_free);
  return perf_sql_fold_finish (fold, name);
}
