/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-pg-private.h"

#include <lib/ilist.h>

#pragma GCC visibility push(hidden)

/* A statement ends when its last hold is released. A piece holds it, as do its executor and its
 * plan while that waits for an executor. */
typedef struct _PerfPgStatement PerfPgStatement;

/* The preset "postgresql". */
typedef struct
{
  uint64 rows;
  uint64 blocks_hit;
  uint64 blocks_read;
  uint64 temp_blocks_written;
  uint64 wal_bytes;
} PerfPgWork;

struct _PerfPgStatement
{
  dlist_node node; /* in open_statements until it has ended */
  int n_holds;
  PerfQuery *query;        /* (owned) (nullable) NULL if it is not sampled, or has ended */
  PerfPgName *name;        /* (owned) (nullable) */
  PerfPgStatement *parent; /* (nullable) it ends its children before itself */
  uint64 source_id;        /* tells a plan's executor from another's */
  Oid userid;
  int sqlstate;
  bool has_started; /* it was more than planned */
  bool has_executor;
  bool has_children;
  bool has_ended;
  bool is_private;
  bool awaits_workers; /* it has a hold until the abort has stopped them */
  PerfPgWork work;
};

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

/* perf-pg-statement.c */

/* These three return a hold, or NULL for a statement that is not tracked.
 * @insists: count it even if it is not sampled, though only for perf_pg_statement_end_early() */
PerfPgStatement *perf_pg_statement_begin (const PerfPgSource *source, bool insists);
PerfPgStatement *perf_pg_statement_plan (const PerfPgSource *source);
PerfPgStatement *perf_pg_statement_start (const PerfPgSource *source);

/* (nullable) Returns a hold on the statement that was given this executor. */
PerfPgStatement *perf_pg_statement_find (QueryDesc *executor);
/* The executor holds the statement for as long as its memory lasts. */
void perf_pg_statement_bind (PerfPgStatement *self, QueryDesc *executor);
void perf_pg_statement_rename (PerfPgStatement *self, const PerfPgSource *source);
/* False if it has no result. */
bool perf_pg_statement_end (PerfPgStatement *self, PerfPgRecord *record);
void perf_pg_statement_free (PerfPgStatement *self);
/* Releases those that were waiting for an abort to stop their workers. */
void perf_pg_statements_settle_aborted (void);

static inline PerfPgStatement *
perf_pg_statement_hold (PerfPgStatement *self)
{
  self->n_holds++;
  return self;
}

/* @self: (nullable) */
static inline void
perf_pg_statement_release (PerfPgStatement *self)
{
  if (self != NULL && --self->n_holds == 0)
    perf_pg_statement_free (self);
}

/* perf-pg-piece.c */

void perf_pg_pieces_watch_aborts (void);
/* Ends the statement from inside one of its pieces. */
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
