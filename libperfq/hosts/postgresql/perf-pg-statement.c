/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The life of a statement: when it begins, what holds it, and where its result goes. */

#include "perf-pg-statement-private.h"

#include <common/hashfn.h>
#include <utils/memutils.h>

/* The newest first, so children come before their parents. */
static dlist_head open_statements = DLIST_STATIC_INIT (open_statements);
static PerfPgStatement *spare;

static void
add_work (PerfQuery *query, const PerfPgWork *work)
{
  perf_query_add_count (query, "app-rows", work->rows);
  perf_query_add_count (query, "app-shared-blocks-hit", work->blocks_hit);
  perf_query_add_count (query, "app-shared-blocks-read", work->blocks_read);
  perf_query_add_count (query, "app-temp-blocks-written", work->temp_blocks_written);
  perf_query_add_count (query, "app-wal-bytes", work->wal_bytes);
}

static bool
end_query (PerfPgStatement *self, PerfPgRecord *record)
{
  g_autoptr (PerfQuery) query = g_steal_pointer (&self->query);

  if (perf_query_wants_counts (query))
    add_work (query, &self->work);
  if (self->sqlstate != 0)
    perf_query_set_label (query, "sqlstate", unpack_sql_state (self->sqlstate));
  else if (!self->has_started)
    perf_query_discard (query);
  perf_query_end (query);
  if (perf_query_get_result (query) == NULL)
    return false;

  perf_pg_record_read (record, perf_query_get_result (query));
  record->name = self->name;
  record->userid = self->userid;
  record->sqlstate = self->sqlstate;
  if (self->is_private)
    perf_events_counters_set_enabled (perf_pg_private_counters, FALSE);
  else
    {
      perf_pg_log_add (record);
      perf_pg_sums_add (record, self->parent == NULL);
    }
  return true;
}

static PerfPgStatement *
find_child (PerfPgStatement *self)
{
  dlist_iter iter;

  dlist_foreach (iter, &open_statements)
    {
      PerfPgStatement *other = dlist_container (PerfPgStatement, node, iter.cur);

      if (other->parent == self)
        return other;
      if (other == self)
        break;
    }
  return NULL;
}

/* A cursor that a function leaves open ends here too. Its later runs belong to whoever fetches. */
bool
perf_pg_statement_end (PerfPgStatement *self, PerfPgRecord *record)
{
  PerfPgStatement *child;

  if (self->has_ended)
    return false;
  while (self->has_children && (child = find_child (self)) != NULL)
    perf_pg_statement_end (child, record);

  self->has_ended = true;
  dlist_delete (&self->node);
  return self->query != NULL && end_query (self, record);
}

void
perf_pg_statement_free (PerfPgStatement *self)
{
  PerfPgRecord record;

  perf_pg_statement_end (self, &record);
  if (self->name != NULL)
    perf_pg_name_unref (self->name);
  if (spare != NULL)
    pfree (spare);
  spare = self;
}

static PerfPgStatement *
allocate_statement (void)
{
  if (spare != NULL)
    return g_steal_pointer (&spare);
  return MemoryContextAlloc (TopMemoryContext, sizeof (PerfPgStatement));
}

void
perf_pg_statement_rename (PerfPgStatement *self, const PerfPgSource *source)
{
  PerfPgName *name;

  if (self->query == NULL)
    return;
  name = perf_pg_name_find (source);
  if (self->name != NULL)
    perf_pg_name_unref (self->name);
  self->name = name;
  perf_query_set_name (self->query, name->text);
  perf_query_set_label (self->query, "queryid", name->queryid_text);
}

static PerfQuery *
new_private_query (void)
{
  g_autofree char *list = perf_events_counters_dup_event_list (perf_pg_counters);

  perf_events_counters_set_event_list (perf_pg_private_counters, list, NULL);
  perf_events_counters_set_enabled (perf_pg_private_counters, TRUE);
  return perf_query_new (perf_pg_private_counters, NULL, NULL);
}

static void
make_query (PerfPgStatement *self, bool insists)
{
  PerfQuery *parent = self->parent != NULL ? self->parent->query : NULL;
  PerfQuery *query = perf_query_new (perf_pg_counters, NULL, parent);

  if (perf_query_is_active (query))
    {
      self->query = query;
      return;
    }

  perf_query_unref (query);
  self->is_private = insists;
  if (insists)
    self->query = new_private_query ();
}

/* Looking names up can fail, and then nothing else would end the statement. */
static void
describe_statement (PerfPgStatement *self, const PerfPgSource *source)
{
  PG_TRY ();
  {
    self->userid = GetUserId ();
    perf_pg_statement_rename (self, source);
    perf_pg_label_session (self->query, self->userid);
  }
  PG_CATCH ();
  {
    perf_pg_statement_release (self);
    PG_RE_THROW ();
  }
  PG_END_TRY ();
}

static bool
is_tracked_here (void)
{
  const PerfPgStatement *parent = perf_pg_piece->charged;

  if (perf_pg_piece->outer != NULL)
    return perf_pg_track_all && parent != NULL && parent->query != NULL && !parent->is_private;

  perf_pg_settings_apply ();
  if (perf_events_counters_get_enabled (perf_pg_counters))
    {
      perf_pg_descriptors_reserve ();
      return true;
    }
  perf_pg_descriptors_release ();
  return false;
}

static PerfPgStatement *
new_statement (const PerfPgSource *source, bool insists)
{
  PerfPgStatement *self;

  perf_pg_statement_release (g_steal_pointer (&perf_pg_piece->planned));
  if (source->text == NULL || !is_tracked_here ())
    return NULL;

  self = allocate_statement ();
  *self = (PerfPgStatement){ .n_holds = 1, .parent = perf_pg_piece->charged };
  dlist_push_head (&open_statements, &self->node);
  if (self->parent != NULL)
    self->parent->has_children = true;

  make_query (self, insists && self->parent == NULL);
  if (self->query != NULL)
    describe_statement (self, source);
  return self;
}

PerfPgStatement *
perf_pg_statement_begin (const PerfPgSource *source, bool insists)
{
  PerfPgStatement *self = new_statement (source, insists);

  if (self != NULL)
    self->has_started = true;
  return self;
}

static uint64
identify_source (const PerfPgSource *source)
{
  if (source->queryid != 0 || source->text == NULL)
    return source->queryid;
  return hash_bytes_extended ((const unsigned char *) source->text, (int) strlen (source->text),
                              source->location);
}

static bool
is_planned (const PerfPgSource *source)
{
  const PerfPgStatement *planned = perf_pg_piece->planned;

  return planned != NULL && !planned->has_ended && planned->source_id == identify_source (source);
}

/* A prepared statement may be planned twice for one run. */
PerfPgStatement *
perf_pg_statement_plan (const PerfPgSource *source)
{
  if (!is_planned (source))
    {
      perf_pg_piece->planned = new_statement (source, false);
      if (perf_pg_piece->planned == NULL)
        return NULL;
      perf_pg_piece->planned->source_id = identify_source (source);
    }
  return perf_pg_statement_hold (perf_pg_piece->planned);
}

PerfPgStatement *
perf_pg_statement_start (const PerfPgSource *source)
{
  if (!is_planned (source))
    return perf_pg_statement_begin (source, false);

  perf_pg_piece->planned->has_started = true;
  return g_steal_pointer (&perf_pg_piece->planned);
}

/* ExecutorEnd does not run after an error, but the executor's memory always goes. */
typedef struct
{
  MemoryContextCallback callback;
  dlist_node node;
  QueryDesc *executor;
  PerfPgStatement *statement; /* (held) */
} Binding;

static dlist_head bindings = DLIST_STATIC_INIT (bindings);

static void
unbind_executor (void *data)
{
  Binding *binding = data;

  dlist_delete (&binding->node);
  perf_pg_statement_release (binding->statement);
}

void
perf_pg_statement_bind (PerfPgStatement *self, QueryDesc *executor)
{
  MemoryContext context = executor->estate->es_query_cxt;
  Binding *binding = MemoryContextAlloc (context, sizeof *binding);

  *binding = (Binding){ { unbind_executor, binding }, .executor = executor, .statement = self };
  self->n_holds++;
  self->has_executor = true;
  dlist_push_head (&bindings, &binding->node);
  MemoryContextRegisterResetCallback (context, &binding->callback);
}

PerfPgStatement *
perf_pg_statement_find (QueryDesc *executor)
{
  dlist_iter iter;

  dlist_foreach (iter, &bindings)
    {
      Binding *binding = dlist_container (Binding, node, iter.cur);

      if (binding->executor == executor)
        return binding->statement->has_ended ? NULL : perf_pg_statement_hold (binding->statement);
    }
  return NULL;
}

static PerfPgStatement *
find_awaiting_workers (void)
{
  dlist_iter iter;

  dlist_foreach (iter, &open_statements)
    if (dlist_container (PerfPgStatement, node, iter.cur)->awaits_workers)
      return dlist_container (PerfPgStatement, node, iter.cur);
  return NULL;
}

void
perf_pg_statements_settle_aborted (void)
{
  PerfPgStatement *self;

  while ((self = find_awaiting_workers ()) != NULL)
    {
      /* The server adds its workers' blocks and WAL to the leader's only when they succeed. */
      if (perf_pg_parallel_collect (self->query) && self->query != NULL &&
          perf_query_wants_counts (self->query))
        perf_query_import (self->query, NULL, NULL);
      self->awaits_workers = false;
      perf_pg_statement_release (self);
    }
}
