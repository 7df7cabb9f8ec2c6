/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

typedef enum
{
  PERF_SQL_TOKEN_END,
  PERF_SQL_TOKEN_WORD,      /* a keyword or a bare name */
  PERF_SQL_TOKEN_BRACKETED, /* [name] or `name` */
  PERF_SQL_TOKEN_QUOTED,    /* "name", which SQLite takes for a string if there is no such name */
  PERF_SQL_TOKEN_STRING,    /* a string or a blob */
  PERF_SQL_TOKEN_UNCLOSED,  /* anything that lacks its closing quote */
  PERF_SQL_TOKEN_NUMBER,
  PERF_SQL_TOKEN_PARAMETER,
  PERF_SQL_TOKEN_SYMBOL, /* one character of an operator or of punctuation */
} PerfSqlTokenKind;

typedef struct
{
  PerfSqlTokenKind kind;
  gboolean spaced; /* white space or a comment comes before it */
  const char *start;
  const char *end;
} PerfSqlToken;

/* The first token of sql, cut where SQLite would cut it. */
PerfSqlToken perf_sql_token_scan (const char *sql);

/* keywords: in upper case, with one space between them. */
gboolean perf_sql_token_is_keyword (const PerfSqlToken *self, const char *keywords);

/* The name that a word, a string, a bracketed or a quoted token stands for. */
char *perf_sql_token_dup_name (const PerfSqlToken *self);

static inline gboolean
perf_sql_token_is_symbol (const PerfSqlToken *self, char symbol)
{
  return self->kind == PERF_SQL_TOKEN_SYMBOL && *self->start == symbol;
}

static inline gboolean
perf_sql_token_is_name (const PerfSqlToken *self)
{
  return self->kind == PERF_SQL_TOKEN_WORD || self->kind == PERF_SQL_TOKEN_BRACKETED ||
         self->kind == PERF_SQL_TOKEN_QUOTED;
}
