/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes each call of the planner, the executor and ProcessUtility a piece of some statement. */

#include "perf-pg-statement-private.h"

#include <access/parallel.h>
#include <commands/prepare.h>
#include <executor/executor.h>
#include <optimizer/planner.h>
#include <tcop/utility.h>

/* Before 18, ExecutorRun has a fourth parameter. */
#if PG_VERSION_NUM < 180000
#define RUN_PARAMETERS ScanDirection direction, uint64 count, bool once
#define RUN_ARGUMENTS direction, count, once
#else
#define RUN_PARAMETERS ScanDirection direction, uint64 count
#define RUN_ARGUMENTS direction, count
#endif

#define RUN_AS_PIECE(piece, call)                                                                  \
  do                                                                                               \
    {                                                                                              \
      PG_TRY ();                                                                                   \
      {                                                                                            \
        perf_pg_piece_enter (piece);                                                               \
        call;                                                                                      \
      }                                                                                            \
      PG_CATCH ();                                                                                 \
      {                                                                                            \
        perf_pg_piece_fail (piece, geterrcode ());                                                 \
        PG_RE_THROW ();                                                                            \
      }                                                                                            \
      PG_END_TRY ();                                                                               \
      perf_pg_piece_leave (piece);                                                                 \
    }                                                                                              \
  while (0)

static planner_hook_type next_planner;
static ExecutorStart_hook_type next_start;
static ExecutorRun_hook_type next_run;
static ExecutorFinish_hook_type next_finish;
static ExecutorEnd_hook_type next_end;
static ProcessUtility_hook_type next_utility;

/* EXPLAIN, EXECUTE, DECLARE, COPY and CREATE TABLE AS run plans that are no statements apart. */
static bool
is_own_text (const char *text)
{
  const char *own = perf_pg_piece->own_text;

  return own != NULL && text != NULL && (own == text || strcmp (own, text) == 0);
}

static PlannedStmt *
plan_statement (Query *parse, const char *text, int options, ParamListInfo parameters)
{
  PerfPgSource source = { text, parse->stmt_location, parse->stmt_len, parse->queryId };
  PerfPgPiece piece = { NULL };
  PlannedStmt *volatile plan;

  /* A worker is counted as a whole. */
  if (!IsParallelWorker () && !is_own_text (text))
    piece.statement = perf_pg_statement_plan (&source);
  RUN_AS_PIECE (&piece, plan = next_planner (parse, text, options, parameters));
  return plan;
}

static void
start_and_bind (QueryDesc *executor, int flags, PerfPgStatement *statement)
{
  next_start (executor, flags);
  if (statement != NULL)
    perf_pg_statement_bind (statement, executor);
}

static PerfPgStatement *
join_utility (const PerfPgSource *source)
{
  PerfPgPiece *utility = perf_pg_piece;

  if (utility->is_execute)
    {
      /* This copy outlasts a DEALLOCATE. */
      utility->own_text = source->text;
      perf_pg_statement_rename (utility->statement, source);
    }
  return perf_pg_statement_hold (utility->statement);
}

static void
start_executor (QueryDesc *executor, int flags)
{
  const PlannedStmt *plan = executor->plannedstmt;
  PerfPgSource source = { executor->sourceText, plan->stmt_location, plan->stmt_len,
                          plan->queryId };
  PerfPgPiece piece = { NULL };

  if (is_own_text (source.text))
    piece.statement = join_utility (&source);
  else if (!IsParallelWorker ())
    piece.statement = perf_pg_statement_start (&source);
  RUN_AS_PIECE (&piece, start_and_bind (executor, flags, piece.statement));
}

static void
invite_and_run (QueryDesc *executor, RUN_PARAMETERS)
{
  if (executor->plannedstmt->parallelModeNeeded)
    perf_pg_piece_invite_workers ();
  next_run (executor, RUN_ARGUMENTS);
}

static void
run_executor (QueryDesc *executor, RUN_PARAMETERS)
{
  PerfPgPiece piece = { perf_pg_statement_find (executor),
                        .rows = &executor->estate->es_processed };

  RUN_AS_PIECE (&piece, invite_and_run (executor, RUN_ARGUMENTS));
}

static void
finish_executor (QueryDesc *executor)
{
  PerfPgPiece piece = { perf_pg_statement_find (executor) };

  RUN_AS_PIECE (&piece, next_finish (executor));
}

static void
end_executor (QueryDesc *executor)
{
  PerfPgPiece piece = { perf_pg_statement_find (executor) };

  RUN_AS_PIECE (&piece, next_end (executor));
}

/* Before 16 the server's id is a hash of the whole text, and later of its strings, against which
 * guesses at a password could be tried. */
static bool
may_hold_password (const Node *utility)
{
  return IsA (utility, CreateRoleStmt) || IsA (utility, AlterRoleStmt) ||
         IsA (utility, CreateUserMappingStmt) || IsA (utility, AlterUserMappingStmt) ||
         IsA (utility, CreateSubscriptionStmt) || IsA (utility, AlterSubscriptionStmt);
}

/* (nullable) An EXECUTE may stand alone, or inside an EXPLAIN or a CREATE TABLE AS. */
static const PreparedStatement *
find_prepared (const Node *node)
{
  while (node != NULL)
    {
      if (IsA (node, ExecuteStmt))
        return FetchPreparedStatement (((const ExecuteStmt *) node)->name, false);
      if (IsA (node, ExplainStmt))
        node = ((const ExplainStmt *) node)->query;
      else if (IsA (node, CreateTableAsStmt))
        node = ((const CreateTableAsStmt *) node)->query;
      else if (IsA (node, Query))
        node = ((const Query *) node)->utilityStmt;
      else
        break;
    }
  return NULL;
}

static void
begin_utility (PerfPgPiece *piece, const PlannedStmt *plan, const char *text)
{
  Node *utility = plan->utilityStmt;
  PerfPgSource source = { text, plan->stmt_location, plan->stmt_len, plan->queryId, true };
  bool explains = perf_pg_explain_wants_counts (utility);
  const PreparedStatement *prepared;

  if (may_hold_password (utility))
    source.queryid = 0;
  if ((piece->statement = perf_pg_statement_begin (&source, explains)) == NULL)
    return;

  piece->own_text = text;
  if ((prepared = find_prepared (utility)) != NULL)
    {
      piece->own_text = prepared->plansource->query_string;
      piece->is_execute = IsA (utility, ExecuteStmt);
    }
}

static void
process_utility (PlannedStmt *plan,
                 const char *text,
                 bool read_only,
                 ProcessUtilityContext context,
                 ParamListInfo parameters,
                 QueryEnvironment *environment,
                 DestReceiver *dest,
                 QueryCompletion *completion)
{
  PerfPgPiece piece = { NULL };

  if (context != PROCESS_UTILITY_SUBCOMMAND && !IsParallelWorker ())
    begin_utility (&piece, plan, text);

  RUN_AS_PIECE (&piece, {
    if (!IsA (plan->utilityStmt, TransactionStmt))
      perf_pg_piece_invite_workers ();
    next_utility (plan, text, read_only, context, parameters, environment,
                  perf_pg_explain_wrap (dest, plan->utilityStmt, piece.statement), completion);
    if (completion != NULL && piece.statement != NULL && !piece.statement->has_executor)
      piece.rows = &completion->nprocessed;
  });
}

#define CHAIN(hook, next, standard, ours) ((next) = (hook) ? (hook) : (standard), (hook) = (ours))

void
perf_pg_hooks_install (void)
{
  CHAIN (planner_hook, next_planner, standard_planner, plan_statement);
  CHAIN (ExecutorStart_hook, next_start, standard_ExecutorStart, start_executor);
  CHAIN (ExecutorRun_hook, next_run, standard_ExecutorRun, run_executor);
  CHAIN (ExecutorFinish_hook, next_finish, standard_ExecutorFinish, finish_executor);
  CHAIN (ExecutorEnd_hook, next_end, standard_ExecutorEnd, end_executor);
  CHAIN (ProcessUtility_hook, next_utility, standard_ProcessUtility, process_utility);
  perf_pg_pieces_watch_aborts ();
}
