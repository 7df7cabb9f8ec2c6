/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "query/perf-result-private.h"
#include "query/perf-settings-private.h"

/* The link from one PerfEventsCounters to perfqd. */
typedef struct _PerfClient PerfClient;

/* Starts no thread and opens nothing. @counters stays valid until it is closed. */
PerfClient *perf_client_new (PerfSettings *counters);
/* Disconnects for good, as the counters are disposed. Results may still be submitted.
 * FALSE if the bus thread is stuck, and may yet use the counters. */
gboolean perf_client_close (PerfClient *self);
/* Once the last query that could submit is gone. */
void perf_client_free (PerfClient *self);

/* Queues a complete result, on the query's thread; does nothing unless
 * connect_service was called. Never waits, and allocates nothing in the steady
 * state. @thread_index is a small number that differs between threads. */
void perf_client_submit (PerfClient *self, const PerfResult *result, guint thread_index);

/* The application's own code has changed a setting. Any thread, no lock held. */
void perf_client_settings_changed (PerfClient *self);

/* Results that were queued for perfqd, or should have been, and never arrived. */
guint64 perf_client_get_n_dropped (PerfClient *self);

/* As their namesakes of PerfEventsCounters. */
void perf_client_connect (PerfClient *client, const char *app_name, const char *bus);
void perf_client_disconnect (PerfClient *self);
gboolean perf_client_sync (PerfClient *client, guint timeout_ms, GError **error);
