/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-pg-private.h"

#pragma GCC visibility push(hidden)

/* A statement ends when its last hold is released. A piece holds it, as do its executor and its
 * plan while that waits for an executor. */
typedef struct _PerfPgStatement PerfPgStatement;

/* One call of a hook. The session is charged only inside pieces, so a cursor or a portal that is
 * open between them costs nothing. */
typedef struct _PerfPgPiece PerfPgPiece;
struct _PerfPgPiece
{
  PerfPgStatement *statement; /* (held) (nullable) NULL if the work is the outer piece's */
  const char *own_text; /* (nullable) a plan made from this is part of the utility statement */
  bool is_execute;
  const uint64 *rows; /* (nullable) where the call leaves its number of rows */

  PerfPgPiece *outer;
  PerfPgStatement *charged; /* (nullable) @statement, or the outer piece's */
  PerfPgStatement *planned; /* (held) (nullable) planned inside this piece, and not yet started */
};

/* The innermost piece. Outside any statement it is one whose @outer is NULL. */
extern PerfPgPiece *perf_pg_piece;

void perf_pg_statements_watch_aborts (void);

/* These three return a hold, or NULL for a statement that is not tracked.
 * @insists: count it even if it is not sampled, though only for perf_pg_statement_end_early() */
PerfPgStatement *perf_pg_statement_begin (const PerfPgSource *source, bool insists);
PerfPgStatement *perf_pg_statement_plan (const PerfPgSource *source);
PerfPgStatement *perf_pg_statement_start (const PerfPgSource *source);

/* (nullable) Returns a hold on the statement that was given this executor. */
PerfPgStatement *perf_pg_statement_find (QueryDesc *executor);
PerfPgStatement *perf_pg_statement_hold (PerfPgStatement *self);
/* The executor holds the statement for as long as its memory lasts. */
void perf_pg_statement_bind (PerfPgStatement *self, QueryDesc *executor);
bool perf_pg_statement_has_executor (const PerfPgStatement *self);
void perf_pg_statement_rename (PerfPgStatement *self, const PerfPgSource *source);
/* False if it has no result. */
bool perf_pg_statement_end_early (PerfPgStatement *self, PerfPgRecord *record);

void perf_pg_piece_enter (PerfPgPiece *self);
void perf_pg_piece_leave (PerfPgPiece *self);
/* Leaves it from a PG_CATCH block. */
void perf_pg_piece_fail (PerfPgPiece *self, int sqlstate);
/* Tells parallel workers whether and what to count for the innermost piece. */
void perf_pg_piece_invite_workers (void);

/* perf-pg-explain.c */

/* Whether it is an EXPLAIN ANALYZE with a summary. */
bool perf_pg_explain_wants_counts (Node *utility);
/* Returns @dest, or for such an EXPLAIN a receiver that adds the counts. @statement: (nullable) */
DestReceiver *perf_pg_explain_wrap (DestReceiver *dest, Node *utility, PerfPgStatement *statement);

#pragma GCC visibility pop
