/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-events-counters-private.h"
#include "perf-query-private.h"

/* Where complete queries go: to perfqd, and to a main context. Event sets share
 * it, so a query may outlive its PerfEventsCounters. */
struct _PerfSink
{
  PerfClient *client; /* (owned) */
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
};

/* Takes @client. */
PerfSink *perf_sink_new (PerfClient *client);
PerfSink *perf_sink_ref (PerfSink *self);
void perf_sink_unref (gpointer self);

/* @context: (nullable): NULL detaches, and drops what is queued. */
void perf_sink_attach (PerfSink *self, PerfEventsCounters *counters, GMainContext *context);
guint64 perf_sink_get_n_dropped (PerfSink *self);

/* Has the attached context, if there is one, announce these changes of settings. */
void perf_sink_post_changes (PerfSink *self, PerfChanges changes);

void perf_sink_post_query (PerfSink *self, PerfQuery *query);

static inline void
perf_sink_deliver (PerfSink *self, PerfQuery *query, guint thread_index)
{
  perf_client_submit (self->client, &query->result, thread_index);
  if (atomic_load_explicit (&self->attached, memory_order_relaxed))
    perf_sink_post_query (self, query);
}
