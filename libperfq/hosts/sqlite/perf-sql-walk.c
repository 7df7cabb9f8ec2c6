/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sql-walk-private.h"

#define is_keyword perf_sql_token_is_keyword
#define is_symbol perf_sql_token_is_symbol

void
perf_sql_walk_init (PerfSqlWalk *self, const char *sql)
{
  *self = (PerfSqlWalk){ .next = perf_sql_token_scan (sql) };

  while (is_symbol (&self->next, ';'))
    self->next = perf_sql_token_scan (self->next.end);
  self->first = self->next;
}

gboolean
perf_sql_walk_starts_item (const PerfSqlWalk *self, PerfSqlClause clause)
{
  return self->level.clause == clause &&
         (is_symbol (&self->before[0], ',') || is_symbol (&self->before[0], '(') ||
          (clause == PERF_SQL_CLAUSE_SET && is_keyword (&self->before[0], "SET")));
}

static gboolean
is_at_source (const PerfSqlWalk *self)
{
  return self->level.clause == PERF_SQL_CLAUSE_FROM &&
         (perf_sql_walk_starts_item (self, PERF_SQL_CLAUSE_FROM) ||
          (is_keyword (&self->before[0], "FROM JOIN") &&
           !is_keyword (&self->before[1], "DISTINCT")));
}

gboolean
perf_sql_walk_is_at_table (const PerfSqlWalk *self)
{
  const PerfSqlToken *before = self->before;

  if (is_at_source (self) ||
      is_keyword (before, "IN UPDATE TABLE EXISTS REFERENCES VIEW ANALYZE REINDEX") ||
      (is_keyword (before + 1, "OR") && is_keyword (before + 2, "UPDATE")))
    return TRUE;

  if (is_keyword (before, "INTO"))
    return !is_keyword (&self->first, "VACUUM");

  /* Outside a FROM clause, ON is that of CREATE INDEX or CREATE TRIGGER. */
  if (is_keyword (before, "ON"))
    return self->level.clause != PERF_SQL_CLAUSE_FROM && !self->level.in_select &&
           self->depth == 0 && is_keyword (&self->first, "CREATE");

  return is_keyword (before, "TO") && is_keyword (before + 1, "RENAME");
}

/* For an opening bracket. VIEW, KEY and WITH can be names too, so each counts only in its place. */
static gboolean
opens_columns (const PerfSqlWalk *self)
{
  const PerfSqlToken *before = self->before;
  const PerfSqlToken *word = &before[is_symbol (&before[1], '.') ? 3 : 1];
  PerfSqlClause clause = self->level.clause;

  if (perf_sql_walk_starts_item (self, PERF_SQL_CLAUSE_SET) ||
      is_keyword (before, "USING UNIQUE") ||
      (clause == PERF_SQL_CLAUSE_COLUMNS && is_keyword (before, "KEY")) ||
      (clause == PERF_SQL_CLAUSE_WITH && !is_keyword (before, "AS MATERIALIZED")))
    return TRUE;

  if (before->kind == PERF_SQL_TOKEN_SYMBOL || is_keyword (&self->first, "VACUUM"))
    return FALSE;

  return is_keyword (word, "TABLE EXISTS INTO REFERENCES") ||
         (is_keyword (word, "VIEW") && is_keyword (word + 1, "CREATE TEMP TEMPORARY"));
}

static void
open_level (PerfSqlWalk *self)
{
  PerfSqlLevel inner = { .in_values = self->level.in_values };

  if (is_at_source (self))
    inner.clause = PERF_SQL_CLAUSE_FROM;
  else if (opens_columns (self))
    inner.clause = PERF_SQL_CLAUSE_COLUMNS;

  if (self->depth < PERF_SQL_MAX_DEPTH)
    self->outer[self->depth] = self->level;
  self->depth++;
  self->level = inner;
}

static void
close_level (PerfSqlWalk *self)
{
  if (self->depth > 0 && --self->depth < PERF_SQL_MAX_DEPTH)
    self->level = self->outer[self->depth];
  else
    self->level = (PerfSqlLevel){ .in_values = TRUE };
}

/* WITH can be a column's name too, but not at the start, nor before a quoted word and a bracket. */
static gboolean
starts_with_clause (const PerfSqlWalk *self)
{
  PerfSqlToken name = self->next;
  PerfSqlToken after;

  if (self->token.start == self->first.start)
    return TRUE;

  if (is_keyword (&name, "RECURSIVE"))
    name = perf_sql_token_scan (name.end);
  after = perf_sql_token_scan (name.end);
  return name.kind == PERF_SQL_TOKEN_QUOTED && is_symbol (&after, '(');
}

static void
follow_keyword (PerfSqlWalk *self)
{
  const PerfSqlToken *token = &self->token;
  PerfSqlLevel *level = &self->level;

  if (is_keyword (token, "SELECT"))
    *level = (PerfSqlLevel){ .in_select = TRUE };
  else if (is_keyword (token, "VALUES"))
    *level = (PerfSqlLevel){ .in_values = TRUE };
  else if (is_keyword (token, "WITH") && starts_with_clause (self))
    *level = (PerfSqlLevel){ PERF_SQL_CLAUSE_WITH };
  else if (is_keyword (token, "SET") && level->clause != PERF_SQL_CLAUSE_COLUMNS)
    *level = (PerfSqlLevel){ PERF_SQL_CLAUSE_SET };
  else if (is_keyword (token, "RETURNING") || (level->in_values && is_keyword (token, "ON")) ||
           (level->clause == PERF_SQL_CLAUSE_WITH && is_keyword (token, "INTO UPDATE DELETE")))
    *level = (PerfSqlLevel){ PERF_SQL_CLAUSE_OTHER };
  else if (is_keyword (token, "FROM") && !is_keyword (&self->before[0], "DISTINCT"))
    level->clause = PERF_SQL_CLAUSE_FROM;
  else if (is_keyword (token, "ORDER GROUP"))
    level->clause = level->in_select ? PERF_SQL_CLAUSE_ORDER : PERF_SQL_CLAUSE_OTHER;
  else if (level->clause != PERF_SQL_CLAUSE_OTHER && is_keyword (token, "WHERE HAVING LIMIT"))
    level->clause = PERF_SQL_CLAUSE_OTHER;
}

gboolean
perf_sql_walk_advance (PerfSqlWalk *self)
{
  if (self->token.kind == PERF_SQL_TOKEN_WORD)
    follow_keyword (self);
  else if (is_symbol (&self->token, '('))
    open_level (self);
  else if (is_symbol (&self->token, ')'))
    close_level (self);
  else if (is_symbol (&self->token, ';'))
    self->level = (PerfSqlLevel){ PERF_SQL_CLAUSE_OTHER };

  for (gsize i = G_N_ELEMENTS (self->before) - 1; i > 0; i--)
    self->before[i] = self->before[i - 1];
  self->before[0] = self->token;
  self->token = self->next;
  self->next = perf_sql_token_scan (self->token.end);

  return self->token.kind != PERF_SQL_TOKEN_END;
}
