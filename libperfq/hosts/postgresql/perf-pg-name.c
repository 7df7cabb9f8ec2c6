/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes the values out of a statement, with the server's own lexer. */

#include "perf-pg-private.h"

#include <common/keywords.h>
#include <parser/scanner.h>
#include <utils/guc.h>

/* A target list has 1,664 entries at most. */
#define MAX_POSITION_DIGITS 4

/* After these a sign belongs to the number, and NULL is a value. */
#define BEFORE_OPERAND                                                                             \
  "SELECT WHERE AND OR NOT BETWEEN SYMMETRIC CASE WHEN THEN ELSE BY LIMIT OFFSET ON HAVING "       \
  "DEFAULT DISTINCT ALL FROM LIKE ILIKE ESCAPE RETURNING RETURN TO FOR ZONE FETCH MOVE ABSOLUTE "  \
  "RELATIVE PASSWORD"
#define AFTER_POSITION                                                                             \
  "ASC DESC USING NULLS LIMIT OFFSET FETCH FOR HAVING WINDOW ORDER UNION INTERSECT EXCEPT"
#define AFTER_ORDERING                                                                             \
  "SELECT LIMIT OFFSET FETCH FOR HAVING WINDOW UNION INTERSECT EXCEPT ON RETURNING ROWS RANGE"

typedef enum
{
  TOKEN_END,
  TOKEN_WORD,
  TOKEN_QUOTED,
  TOKEN_NUMBER,
  TOKEN_STRING,
  TOKEN_PARAMETER,
  TOKEN_SYMBOL,
} TokenKind;

typedef struct
{
  TokenKind kind;
  const char *start;
  int length;
  bool spaced;
} Token;

typedef struct
{
  const char *sql;
  core_yyscan_t scanner;
  core_yy_extra_type extra;
  Token first, before, token, next;

  int depth;
  uint64 ordering; /* a bit for each depth that is in an ORDER BY or a GROUP BY */
  bool may_set;    /* the statement is of a kind that sets a parameter */
  bool sets;       /* and its SET has been seen */
  bool ends_in_savepoint;
} Namer;

/* The numbers of the lexer's tokens are in a header that the server does not install. */
static TokenKind
classify_text (const char *text, int length)
{
  char last = text[length - 1];

  if (last == '\'' || (*text == '$' && last == '$'))
    return TOKEN_STRING;
  if (last == '"')
    return TOKEN_QUOTED;
  if (*text == '$')
    return TOKEN_PARAMETER;
  if (g_ascii_isdigit (*text) || (*text == '.' && length > 1 && g_ascii_isdigit (text[1])))
    return TOKEN_NUMBER;
  if (g_ascii_isalpha (*text) || *text == '_' || IS_HIGHBIT_SET (*text))
    return TOKEN_WORD;
  return TOKEN_SYMBOL;
}

static bool
advance_token (Namer *self)
{
  core_YYSTYPE value;
  int location;

  self->before = self->token;
  self->token = self->next;
  self->next = (Token){ TOKEN_END, "" };
  if (core_yylex (&value, &location, self->scanner) != 0)
    {
      const char *start = self->sql + location;
      /* The lexer keeps a NUL after the current token, in its own copy of the text. */
      int length = (int) strlen (self->extra.scanbuf + location);

      self->next = (Token){ classify_text (start, length), start, length,
                            start != self->token.start + self->token.length };
    }
  return self->token.kind != TOKEN_END;
}

/* @words: in capitals, with a space between them */
static bool
is_keyword (const Token *token, const char *words)
{
  while (token->kind == TOKEN_WORD && *words != '\0')
    {
      int length = (int) strcspn (words, " ");

      if (length == token->length && g_ascii_strncasecmp (words, token->start, length) == 0)
        return true;
      words += length + (words[length] == ' ');
    }
  return false;
}

static bool
is_symbol (const Token *token, const char *symbols)
{
  return token->kind == TOKEN_SYMBOL && token->length == 1 && strchr (symbols, *token->start);
}

static bool
is_last (const Namer *self)
{
  return self->next.kind == TOKEN_END || is_symbol (&self->next, ";");
}

static bool
expects_operand (const Namer *self)
{
  if (self->before.kind == TOKEN_SYMBOL)
    return !is_symbol (&self->before, ")]");
  return is_keyword (&self->before, BEFORE_OPERAND);
}

static uint64
get_depth_bit (const Namer *self)
{
  return self->depth >= 0 && self->depth < 64 ? UINT64CONST (1) << self->depth : 0;
}

/* ORDER BY 1 and ORDER BY 2 are different statements. */
static bool
is_column_position (const Namer *self)
{
  return (self->ordering & get_depth_bit (self)) != 0 &&
         (is_symbol (&self->before, ",") || is_keyword (&self->before, "BY")) &&
         self->token.length <= MAX_POSITION_DIGITS &&
         (int) strspn (self->token.start, "0123456789") == self->token.length &&
         (is_last (self) || is_symbol (&self->next, ",)") ||
          is_keyword (&self->next, AFTER_POSITION));
}

static bool
is_value (const Namer *self)
{
  const Token *token = &self->token;

  if (token->kind == TOKEN_NUMBER)
    return !is_column_position (self);
  if (token->kind == TOKEN_STRING)
    return true;

  /* It is no value, but programs make up a new one each time. */
  if (self->ends_in_savepoint && is_last (self))
    return true;
  if (is_keyword (token, "NULL"))
    return expects_operand (self) && !is_keyword (&self->before, "NOT");
  return is_keyword (token, "TRUE FALSE");
}

static PerfSqlPiece
classify_token (const Namer *self)
{
  if (self->token.kind == TOKEN_PARAMETER)
    return PERF_SQL_PIECE_PARAMETER;
  if (is_value (self))
    return PERF_SQL_PIECE_VALUE;
  return self->token.kind == TOKEN_WORD ? PERF_SQL_PIECE_WORD : PERF_SQL_PIECE_TEXT;
}

static void
follow_statement (Namer *self)
{
  const Token *token = &self->token;

  if (self->first.kind == TOKEN_END)
    {
      self->first = *token;
      self->ends_in_savepoint = is_keyword (token, "SAVEPOINT RELEASE");
      self->may_set =
          is_keyword (token, "SET") ||
          (is_keyword (token, "ALTER") &&
           is_keyword (&self->next, "SYSTEM ROLE USER DATABASE FUNCTION PROCEDURE ROUTINE"));
    }
  if (is_keyword (token, "CREATE REPLACE") && is_keyword (&self->next, "FUNCTION PROCEDURE"))
    self->may_set = true;

  if (is_symbol (token, "(["))
    self->depth++;
  else if (is_symbol (token, ")]"))
    {
      self->ordering &= ~get_depth_bit (self);
      self->depth--;
    }
  else if (is_keyword (token, "BY") && is_keyword (&self->before, "ORDER GROUP"))
    self->ordering |= get_depth_bit (self);
  else if (self->ordering != 0 && is_keyword (token, AFTER_ORDERING))
    self->ordering &= ~get_depth_bit (self);
  else if (self->may_set && self->depth == 0 && is_keyword (token, "SET"))
    self->sets = true;
  else if (is_keyword (token, "TO") && is_keyword (&self->first, "ROLLBACK"))
    self->ends_in_savepoint = true;
}

/* False if the text has several statements, and the server does not say which one is meant. */
static bool
fold_tokens (Namer *self, const PerfPgSource *source, PerfSqlFold *fold)
{
  self->scanner = scanner_init (self->sql, &self->extra, &ScanKeywords, ScanKeywordTokens);
  advance_token (self);
  if (!source->is_utility && is_keyword (&self->next, "PREPARE"))
    while (advance_token (self) && !is_keyword (&self->token, "AS"))
      ;

  while (advance_token (self))
    {
      bool spaced = self->token.spaced;

      if (is_symbol (&self->token, ";") && self->next.kind == TOKEN_END)
        break;
      if (source->location < 0 && is_symbol (&self->token, ";") && !is_last (self))
        return false;
      if (self->next.kind == TOKEN_NUMBER && is_symbol (&self->token, "+-") &&
          expects_operand (self))
        advance_token (self);
      perf_sql_fold_add (fold, classify_token (self), spaced, self->token.start,
                         self->token.length);
      follow_statement (self);

      /* A parameter's value may be any bare or quoted words. */
      if (self->sets && (is_symbol (&self->token, "=") || is_keyword (&self->token, "TO")))
        {
          perf_sql_fold_add (fold, PERF_SQL_PIECE_VALUE, self->next.spaced, NULL, 0);
          return source->location >= 0;
        }
    }
  return true;
}

/* The text has been through the lexer before, but perhaps under other settings. Its notices are
 * not to be sent again, and its errors are no reason for the statement to fail. */
static bool
fold_quietly (const char *sql, const PerfPgSource *source, PerfSqlFold *fold)
{
  MemoryContext context = CurrentMemoryContext;
  int client_level = client_min_messages;
  int log_level = log_min_messages;
  uint32 n_holdoffs = InterruptHoldoffCount;
  volatile bool is_whole = true;

  client_min_messages = log_min_messages = ERROR;
  PG_TRY ();
  {
    is_whole = fold_tokens (&(Namer){ .sql = sql, .next.start = "" }, source, fold);
  }
  PG_CATCH ();
  {
    MemoryContextSwitchTo (context);
    FlushErrorState ();
    InterruptHoldoffCount = n_holdoffs;
    is_whole = false;
  }
  PG_END_TRY ();
  client_min_messages = client_level;
  log_min_messages = log_level;
  return is_whole;
}

void
perf_pg_write_name (const char *sql, const PerfPgSource *source, char name[PERF_SQL_NAME_MAX + 1])
{
  PerfSqlFold *fold = perf_sql_fold_new ();
  bool is_whole = fold_quietly (sql, source, fold);

  if (perf_sql_fold_finish (fold, name) == 0 || !is_whole)
    strlcpy (name, "?", PERF_SQL_NAME_MAX + 1);
}
