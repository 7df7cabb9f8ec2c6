/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "query/perf-mailbox-private.h"

#define MAX_QUEUED_BYTES (16 * 1024 * 1024)

typedef struct
{
  GSource source;
  PerfMailbox *mailbox; /* (owned) */
  GWeakRef owner;
} Source;

/* What a child inherits in the queue is its parent's to announce, and may be half changed. */
static void
lock_mailbox (PerfMailbox *self)
{
  perf_lock (&self->lock);
  if (G_UNLIKELY (self->generation != perf_fork_generation))
    {
      self->generation = perf_fork_generation;
      self->head = self->tail = NULL;
      self->length = 0;
      self->size = 0;
    }
}

static gboolean
has_work (const PerfMailbox *self)
{
  return self->head != NULL || self->changes != 0;
}

static void
unlock_and_wake (PerfMailbox *self, gboolean had_work)
{
  GMainContext *context = !had_work && has_work (self) ? g_main_context_ref (self->context) : NULL;

  perf_unlock (&self->lock);
  if (context != NULL)
    {
      perf_cancel_block ();
      g_main_context_wakeup (context);
      g_main_context_unref (context);
      perf_cancel_unblock ();
    }
}

static gsize
get_size (const PerfQuery *query)
{
  return sizeof *query + perf_result_get_size (&query->result);
}

void
perf_mailbox_post_query (PerfMailbox *self, PerfQuery *query)
{
  gsize size = get_size (query);
  gboolean had_work;

  lock_mailbox (self);
  had_work = has_work (self);
  if (self->size + size > MAX_QUEUED_BYTES)
    self->n_dropped++;
  else if (self->context != NULL)
    {
      perf_query_hold (query);
      query->next = NULL;
      *(self->head != NULL ? &self->tail->next : &self->head) = query;
      self->tail = query;
      self->length++;
      self->size += size;
    }
  unlock_and_wake (self, had_work);
}

void
perf_mailbox_post_changes (PerfMailbox *self, PerfChanges changes)
{
  gboolean had_work;

  lock_mailbox (self);
  had_work = has_work (self);
  if (self->context != NULL)
    self->changes |= changes;
  unlock_and_wake (self, had_work);
}

static PerfQuery *
pop_query (PerfMailbox *self)
{
  PerfQuery *query;

  lock_mailbox (self);
  query = self->head;
  if (query != NULL)
    {
      self->head = query->next;
      self->length--;
      self->size -= get_size (query);
    }
  perf_unlock (&self->lock);
  return query;
}

static gboolean
source_check (GSource *source)
{
  PerfMailbox *self = ((Source *) source)->mailbox;
  gboolean ready;

  lock_mailbox (self);
  ready = has_work (self);
  perf_unlock (&self->lock);
  return ready;
}

static gboolean
source_prepare (GSource *source, int *timeout)
{
  *timeout = -1;
  return source_check (source);
}

static gboolean
source_dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  g_autoptr (GObject) owner = g_weak_ref_get (&((Source *) source)->owner);
  PerfMailbox *self = ((Source *) source)->mailbox;
  PerfChanges changes;
  PerfQuery *query;
  guint n;

  if (owner == NULL)
    return G_SOURCE_REMOVE;

  /* Only what is here now, so that the context's other sources get their turn. */
  lock_mailbox (self);
  n = self->length;
  changes = self->changes;
  self->changes = 0;
  perf_unlock (&self->lock);

  self->announce (owner, changes);
  while (n-- > 0 && !g_source_is_destroyed (source) && (query = pop_query (self)) != NULL)
    {
      self->emit (owner, &query->result);
      perf_query_release (query);
    }
  return G_SOURCE_CONTINUE;
}

static void
source_finalize (GSource *source)
{
  g_weak_ref_clear (&((Source *) source)->owner);
  perf_mailbox_unref (((Source *) source)->mailbox);
}

static GSource *
new_source (PerfMailbox *self, GObject *owner)
{
  static GSourceFuncs funcs = { source_prepare, source_check, source_dispatch, source_finalize };
  GSource *source = g_source_new (&funcs, sizeof (Source));

  ((Source *) source)->mailbox = g_atomic_rc_box_acquire (self);
  g_weak_ref_init (&((Source *) source)->owner, owner);
  g_source_set_static_name (source, "perfq results");
  return source;
}

void
perf_mailbox_attach (PerfMailbox *self, GObject *owner, GMainContext *context)
{
  g_autoptr (GSource) source = context != NULL ? new_source (self, owner) : NULL;
  g_autoptr (GMainContext) old_context = NULL;
  g_autoptr (GSource) old_source = NULL;
  PerfQuery *query;

  if (source != NULL)
    g_source_attach (source, context);

  lock_mailbox (self);
  old_context = self->context;
  old_source = self->source;
  self->context = context != NULL ? g_main_context_ref (context) : NULL;
  self->source = g_steal_pointer (&source);
  self->attached = context != NULL;
  if (context == NULL)
    {
      self->n_dropped += self->length;
      self->changes = 0;
    }
  perf_unlock (&self->lock);

  if (old_source != NULL)
    g_source_destroy (old_source);
  while (context == NULL && (query = pop_query (self)) != NULL)
    perf_query_release (query);
  if (context != NULL)
    g_main_context_wakeup (context);
}

guint64
perf_mailbox_get_n_dropped (PerfMailbox *self)
{
  guint64 n;

  lock_mailbox (self);
  n = self->n_dropped;
  perf_unlock (&self->lock);
  return n;
}

PerfMailbox *
perf_mailbox_new (PerfAnnounceFunc announce, PerfEmitFunc emit)
{
  PerfMailbox *self = g_atomic_rc_box_new0 (PerfMailbox);

  self->announce = announce;
  self->emit = emit;
  return self;
}

void
perf_mailbox_unref (PerfMailbox *self)
{
  g_atomic_rc_box_release (self);
}
