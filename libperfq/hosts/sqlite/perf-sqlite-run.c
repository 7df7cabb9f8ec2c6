/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sqlite-run-private.h"

/* Only the thread that lists a run touches it, but for `query` and `orphaned`. */
struct _PerfSqliteRun
{
  PerfQuery *query;     /* (owned) */
  PerfSqliteRun *below; /* the one that the thread heard from before */
  gboolean is_cursor;   /* it has yielded, so the thread may be anywhere else */
  gboolean entered;
  gboolean labelled;
  int orphaned; /* (atomic) its thread or its connection has let go; the second to do so frees it */
};

typedef struct
{
  PerfSqliteRun *top;   /* always entered */
  PerfSqliteRun *spare; /* (owned) (nullable) saves an allocation for each statement */
} Thread;

static void thread_free (gpointer data);

/* The key is only for its destructor: looking it up would cost as much as the rest of a row. */
static GPrivate thread_key = G_PRIVATE_INIT (thread_free);
static _Thread_local Thread *this_thread __attribute__ ((tls_model ("initial-exec")));

static void
let_go (PerfSqliteRun *self)
{
  if (!g_atomic_int_exchange (&self->orphaned, TRUE))
    return;

  perf_query_unref (self->query);
  g_free (self);
}

static void
thread_free (gpointer data)
{
  Thread *thread = data;

  /* libperfq leaves the queries of a thread that exits. */
  while (thread->top != NULL)
    {
      PerfSqliteRun *run = thread->top;

      thread->top = run->below;
      let_go (run);
    }

  this_thread = NULL;
  g_free (thread->spare);
  g_free (thread);
}

static Thread *
get_thread (void)
{
  if (G_UNLIKELY (this_thread == NULL))
    {
      this_thread = g_new0 (Thread, 1);
      g_private_set (&thread_key, this_thread);
    }

  return this_thread;
}

static void
set_entered (PerfSqliteRun *self, gboolean entered)
{
  if (self == NULL || self->entered == entered)
    return;

  self->entered = entered;
  if (entered)
    perf_query_enter (self->query);
  else
    perf_query_leave (self->query);
}

static gboolean
is_charged_cursor (PerfSqliteRun *self)
{
  return self != NULL && self->is_cursor && perf_query_get_current () == self->query;
}

static gboolean
unlink_run (Thread *thread, PerfSqliteRun *run)
{
  for (PerfSqliteRun **link = &thread->top; *link != NULL; link = &(*link)->below)
    {
      if (*link == run)
        {
          *link = run->below;
          return TRUE;
        }
    }

  return FALSE;
}

/* Only this thread can leave the runs that have moved to another. */
static void
drop_orphans (Thread *thread)
{
  for (PerfSqliteRun **link = &thread->top; *link != NULL;)
    {
      PerfSqliteRun *run = *link;

      if (!g_atomic_int_get (&run->orphaned))
        {
          link = &run->below;
          continue;
        }

      *link = run->below;
      set_entered (run, FALSE);
      let_go (run);
    }
}

/* Takes query, which the thread has entered. */
static PerfSqliteRun *
push_run (Thread *thread, PerfQuery *query)
{
  PerfSqliteRun *self = g_steal_pointer (&thread->spare);

  if (self == NULL)
    self = g_new (PerfSqliteRun, 1);

  *self = (PerfSqliteRun){ .query = query, .below = thread->top, .entered = TRUE };
  thread->top = self;
  return self;
}

/* A cursor is no parent: what starts between its steps is not its work. */
static void
make_room (Thread *thread)
{
  drop_orphans (thread);
  if (is_charged_cursor (thread->top))
    set_entered (thread->top, FALSE);
}

static void
label_run (PerfSqliteRun *self, const char *doubt)
{
  self->labelled = TRUE;
  perf_query_set_label (self->query, PERF_SQLITE_APPROXIMATE, doubt);
}

static PerfSqliteRun *
take_from_other_thread (Thread *thread, PerfSqliteRun *other)
{
  PerfQuery *query = perf_query_ref (other->query);
  PerfSqliteRun *self;

  let_go (other);
  make_room (thread);
  perf_query_enter (query);
  self = push_run (thread, query);
  label_run (self, "threads");
  return self;
}

/* A hook has fired for a run that the thread was not charging. */
static PerfSqliteRun *
bring_to_top (Thread *thread, PerfSqliteRun *self)
{
  PerfSqliteRun *top = thread->top;

  if (!unlink_run (thread, self))
    return take_from_other_thread (thread, self);

  /* The step that has just been made was this run's, though the other cursor was entered. */
  if (!self->entered && is_charged_cursor (top))
    {
      perf_query_enter_late (self->query);
      self->entered = TRUE;
    }

  label_run (self, "cursors");
  label_run (top, "cursors");
  set_entered (self, TRUE);
  if (top->is_cursor)
    set_entered (top, FALSE);

  self->below = top;
  thread->top = self;
  return self;
}

PerfSqliteRun *
perf_sqlite_run_begin (PerfEventsCounters *counters, const char *name)
{
  Thread *thread = get_thread ();

  if (thread->top != NULL)
    make_room (thread);

  return push_run (thread, perf_query_begin (counters, name));
}

PerfSqliteRun *
perf_sqlite_run_yield (PerfSqliteRun *self)
{
  Thread *thread = get_thread ();

  if (self != thread->top)
    {
      self = bring_to_top (thread, self);
    }
  else if (self->below != NULL && perf_query_get_current () == self->query)
    {
      /* Settles this step, so that another cursor's next row cannot claim it. */
      perf_query_leave (self->query);
      perf_query_enter (self->query);
    }

  self->is_cursor = TRUE;
  return self;
}

static PerfQuery *
finish_run (PerfSqliteRun *self, const char *doubt, void (*end) (PerfQuery *))
{
  Thread *thread = get_thread ();
  PerfQuery *query = self->query;

  if (self != thread->top)
    self = bring_to_top (thread, self);

  if (doubt != NULL && !self->labelled)
    label_run (self, doubt);
  end (query);
  thread->top = self->below;
  if (thread->spare == NULL)
    thread->spare = self;
  else
    g_free (self);

  if (thread->top != NULL)
    {
      drop_orphans (thread);
      set_entered (thread->top, TRUE);
    }

  return query;
}

PerfQuery *
perf_sqlite_run_get_query (PerfSqliteRun *self)
{
  return self->query;
}

PerfQuery *
perf_sqlite_run_end (PerfSqliteRun *self, const char *doubt)
{
  return finish_run (self, doubt, perf_query_end);
}

void
perf_sqlite_run_discard (PerfSqliteRun *self)
{
  perf_query_unref (finish_run (self, NULL, perf_query_discard));
}
