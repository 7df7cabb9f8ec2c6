/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Which statement the session's work is charged to, also through errors. */

#include "perf-pg-statement-private.h"

#include <access/xact.h>
#include <executor/instrument.h>
#include <storage/ipc.h>

static PerfPgPiece session;
PerfPgPiece *perf_pg_piece = &session;

static PerfPgWork work_charged;
static emit_log_hook_type next_emit_log;

/* Gives @self the server's own counts since the last call. @self: (nullable) */
static inline void
charge_work (PerfPgStatement *self)
{
  PerfPgWork now = { 0, pgBufferUsage.shared_blks_hit, pgBufferUsage.shared_blks_read,
                     pgBufferUsage.temp_blks_written, pgWalUsage.wal_bytes };

  if (self != NULL)
    {
      self->work.blocks_hit += now.blocks_hit - work_charged.blocks_hit;
      self->work.blocks_read += now.blocks_read - work_charged.blocks_read;
      self->work.temp_blocks_written += now.temp_blocks_written - work_charged.temp_blocks_written;
      self->work.wal_bytes += now.wal_bytes - work_charged.wal_bytes;
    }
  work_charged = now;
}

bool
perf_pg_statement_end_early (PerfPgStatement *self, PerfPgRecord *record)
{
  charge_work (perf_pg_piece->charged);
  return perf_pg_statement_end (self, record);
}

/* A parent's wall time runs on through its child. That of a FETCH stops for its cursor. */
static inline bool
is_interrupted_by (const PerfPgStatement *outer, const PerfPgStatement *inner)
{
  return outer != NULL && outer->query != NULL && inner->parent != outer;
}

void
perf_pg_piece_enter (PerfPgPiece *self)
{
  PerfPgStatement *before = perf_pg_piece->charged;

  self->outer = perf_pg_piece;
  self->charged = self->statement != NULL ? self->statement : before;
  perf_pg_piece = self;
  if (self->charged == before)
    return;

  charge_work (before);
  if (is_interrupted_by (before, self->statement))
    perf_query_pause (before->query);
  if (self->statement->query != NULL)
    perf_query_resume (self->statement->query);
}

void
perf_pg_piece_leave (PerfPgPiece *self)
{
  PerfPgStatement *after = self->outer->charged;
  PerfPgStatement *statement = self->statement;

  Assert (self == perf_pg_piece);
  perf_pg_piece = self->outer;
  if (self->charged == NULL)
    return;

  if (self->charged != after)
    {
      if (self->charged->query != NULL)
        perf_query_pause (self->charged->query);
      charge_work (self->charged);
    }
  if (statement != NULL && self->rows != NULL)
    statement->work.rows += *self->rows;
  perf_pg_parallel_collect (self->charged->query);
  perf_pg_statement_release (self->planned);

  if (self->charged != after && is_interrupted_by (after, self->charged))
    perf_query_resume (after->query);
  perf_pg_statement_release (statement);
}

void
perf_pg_piece_fail (PerfPgPiece *self, int sqlstate)
{
  PerfPgStatement *statement = self->statement;

  /* The workers may be those of an untracked statement, whose error a function will catch. */
  if (self->charged != NULL && IsInParallelMode () && !self->charged->awaits_workers)
    perf_pg_statement_hold (self->charged)->awaits_workers = true;
  if (statement != NULL)
    {
      statement->sqlstate = sqlstate;
      /* Its plan will not be started. */
      if (self->outer->planned == statement)
        perf_pg_statement_release (g_steal_pointer (&self->outer->planned));
    }
  perf_pg_piece_leave (self);
}

void
perf_pg_piece_invite_workers (void)
{
  const PerfPgStatement *charged = perf_pg_piece->charged;

  if (charged != NULL)
    perf_pg_parallel_invite (charged->query, charged->name);
  else
    perf_pg_parallel_invite (NULL, NULL);
}

static void
follow_transaction (XactEvent event, void *unused)
{
  if (event == XACT_EVENT_ABORT)
    perf_pg_statements_settle_aborted ();
  perf_pg_statement_release (g_steal_pointer (&session.planned));
}

static void
follow_subtransaction (SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *data)
{
  if (event == SUBXACT_EVENT_ABORT_SUB)
    perf_pg_statements_settle_aborted ();
}

static void
fail_at_exit (int code, Datum sqlstate)
{
  while (perf_pg_piece != &session)
    perf_pg_piece_fail (perf_pg_piece, DatumGetInt32 (sqlstate));
}

/* A FATAL error unwinds nothing. The exit callback that is added last runs first, and so before
 * the one that aborts the transaction. */
static void
note_fatal_error (ErrorData *error)
{
  if (error->elevel == FATAL && perf_pg_piece->charged != NULL && !proc_exit_inprogress)
    before_shmem_exit (fail_at_exit, Int32GetDatum (error->sqlerrcode));
  if (next_emit_log != NULL)
    next_emit_log (error);
}

void
perf_pg_pieces_watch_aborts (void)
{
  RegisterXactCallback (follow_transaction, NULL);
  RegisterSubXactCallback (follow_subtransaction, NULL);
  next_emit_log = emit_log_hook;
  emit_log_hook = note_fatal_error;
}
