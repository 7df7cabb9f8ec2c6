/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* As much as libperfq keeps of a name. */
#define PERF_SQL_NAME_MAX 1024

/* What a dialect's lexer has found a token to be. */
typedef enum
{
  PERF_SQL_PIECE_WORD,      /* a keyword or a bare name */
  PERF_SQL_PIECE_TEXT,      /* anything else that is kept: punctuation, a name with its quotes */
  PERF_SQL_PIECE_VALUE,     /* with its sign; the text is never read */
  PERF_SQL_PIECE_PARAMETER, /* kept, except in a list, or with a number that a list may shift */
} PerfSqlPiece;

/* Puts a statement's name together from its tokens, in any dialect of SQL:
 *
 *   IN (1, 2, 3)             IN (?, ...)
 *   IN ((1, 2), (3, 4))      IN ((?, ?), ...)
 *   ARRAY[1, 2]              ARRAY[?, ...]
 *   VALUES (1, 2), (3, 4)    VALUES (?, ?)
 *
 * It takes no lock but malloc's, so a forked child may use it. */
typedef struct _PerfSqlFold PerfSqlFold;

PerfSqlFold *perf_sql_fold_new (void);

/* spaced: white space or a comment comes before the token. Each bracket and comma is a token. */
void perf_sql_fold_add (PerfSqlFold *self,
                        PerfSqlPiece piece,
                        gboolean spaced,
                        const char *text,
                        gsize length);

/* Frees self, and returns the name's length. A name that is too long keeps its head and its tail,
 * with a hash of the whole between them. */
gsize perf_sql_fold_finish (PerfSqlFold *self, char name[PERF_SQL_NAME_MAX + 1]);
