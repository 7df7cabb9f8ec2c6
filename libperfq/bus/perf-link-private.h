/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-queue-private.h"
#include "query/perf-settings-private.h"

/* The bus thread: keeps an application registered with perfqd, and empties its
 * queue. Any thread may call these. */
typedef struct _PerfLink PerfLink;

/* @counters and @queue must stay until perf_link_stop() has returned TRUE. */
PerfLink *perf_link_new (PerfSettings *counters,
                         PerfQueue *queue,
                         const char *name,
                         const char *address,
                         GError **error);
PerfLink *perf_link_ref (PerfLink *self);
void perf_link_unref (PerfLink *self);

/* Ends the thread, and waits for it. FALSE if it is stuck; calling again then only
 * looks whether it has ended since. One caller at a time. */
gboolean perf_link_stop (PerfLink *self);
/* In a forked child, where nothing else may be called. */
void perf_link_abandon (PerfLink *self);

void perf_link_results_queued (PerfLink *self);
void perf_link_settings_changed (PerfLink *self);

/* Whether any result has yet to be acknowledged. */
gboolean perf_link_has_results (PerfLink *self);
/* Asks for a sync, and returns the ticket to wait for. */
guint64 perf_link_begin_sync (PerfLink *self);
gboolean perf_link_wait (PerfLink *self, guint64 ticket, gint64 deadline, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfLink, perf_link_unref)
