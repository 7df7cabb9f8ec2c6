/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "query/perf-query-private.h"
#include "query/perf-settings-private.h"

typedef void (*PerfAnnounceFunc) (GObject *owner, PerfChanges changes);
typedef void (*PerfEmitFunc) (GObject *owner, PerfResult *result);

/* Complete queries and changes of settings, waiting for a main context to announce them. */
typedef struct
{
  PerfAnnounceFunc announce;
  PerfEmitFunc emit;
  atomic_bool attached;

  /* Guards the rest. */
  PerfLock lock;
  guint generation;      /* the process that the queue belongs to */
  GMainContext *context; /* (owned) (nullable) */
  GSource *source;       /* (owned) (nullable) */
  PerfQuery *head;       /* (owned) a hold on each */
  PerfQuery *tail;
  guint length;
  gsize size;
  guint changes; /* PerfChanges to announce */
  guint64 n_dropped;
} PerfMailbox;

PerfMailbox *perf_mailbox_new (PerfAnnounceFunc announce, PerfEmitFunc emit);
void perf_mailbox_unref (PerfMailbox *self);

/* @context: (nullable): NULL detaches, and drops what is queued. */
void perf_mailbox_attach (PerfMailbox *self, GObject *owner, GMainContext *context);
guint64 perf_mailbox_get_n_dropped (PerfMailbox *self);

/* These do nothing unless a context is attached. */
void perf_mailbox_post_changes (PerfMailbox *self, PerfChanges changes);
void perf_mailbox_post_query (PerfMailbox *self, PerfQuery *query);

static inline gboolean
perf_mailbox_is_attached (PerfMailbox *self)
{
  return atomic_load_explicit (&self->attached, memory_order_relaxed);
}
