/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-sql-token-private.h"

/* Inside more brackets than this no clause is known, so whatever may be a value is masked. */
#define PERF_SQL_MAX_DEPTH 128

typedef enum
{
  PERF_SQL_CLAUSE_OTHER,
  PERF_SQL_CLAUSE_FROM,
  PERF_SQL_CLAUSE_ORDER,   /* the ORDER BY or GROUP BY of a SELECT */
  PERF_SQL_CLAUSE_COLUMNS, /* brackets in which each item starts with a column's name */
  PERF_SQL_CLAUSE_SET,     /* the assignments of an UPDATE */
  PERF_SQL_CLAUSE_WITH,    /* the tables that a WITH defines */
} PerfSqlClause;

typedef struct
{
  guint8 clause;
  guint8 in_select;
  guint8 in_values;
} PerfSqlLevel;

/* Goes through a statement, knowing as much of SQLite's grammar as tells names from values. */
typedef struct
{
  PerfSqlToken first;
  PerfSqlToken before[5]; /* the nearest first */
  PerfSqlToken token;
  PerfSqlToken next;

  PerfSqlLevel level; /* where the token stands */
  PerfSqlLevel outer[PERF_SQL_MAX_DEPTH];
  gsize depth;
} PerfSqlWalk;

void perf_sql_walk_init (PerfSqlWalk *self, const char *sql);

/* Moves to the next token, and says whether there is one. */
gboolean perf_sql_walk_advance (PerfSqlWalk *self);

/* Whether the token comes first in the clause, or after one of its commas. */
gboolean perf_sql_walk_starts_item (const PerfSqlWalk *self, PerfSqlClause clause);

/* Whether the grammar needs the name of a table or of its schema here. */
gboolean perf_sql_walk_is_at_table (const PerfSqlWalk *self);
