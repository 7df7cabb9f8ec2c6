/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-queue-private.h"
#include "bus/perf-relay-private.h"

/* The longest that the last results may hold up a disconnection or an exit. */
#define PERF_LAST_RESULTS_US G_TIME_SPAN_SECOND

typedef enum
{
  PERF_CLIENT_IDLE,
  PERF_CLIENT_CONNECTED, /* any process starts a relay thread when there is none */
  PERF_CLIENT_PREPARED,  /* only run_relay makes a relay */
} PerfClientMode;

/* One process's part in the connection of a PerfEventsCounters. A forked child inherits it. */
typedef struct
{
  /* What each query looks at, with the follower's generation. */
  _Atomic (PerfArea *) watched; /* (nullable) */
  atomic_uint relay_seen;       /* the word of the relay's lock, when all was last well */
  atomic_bool lacks_area;       /* and should have one */
  _Atomic gint64 retry_at;      /* for what is lacking */
  _Atomic PerfClientMode mode;
  atomic_bool awaits_run; /* it is under "perfqctl run", and has yet to connect */
  atomic_bool is_guest;   /* it has the area of that run, and is prepared whatever it asked for */

  PerfFollower follower;
  PerfBell bell;
  _Atomic guint64 n_unplaced; /* results made while it lacked an area */

  pthread_mutex_t connecting; /* held throughout connecting and disconnecting */
  gboolean closed;

  /* Guarded by the follower's lock. */
  PerfIdentity identity;
  guint n_connections;
  guint n_areas;
  guint founder;     /* the fork generation that connected */
  PerfArea *area;    /* (owned) (nullable) it outlasts a connection whose relay is stuck */
  PerfArea *vacated; /* (owned) (nullable) */
  PerfDescriptor file;
  PerfSlot *slot;   /* (nullable) */
  PerfRelay *relay; /* (owned) (nullable) if it is this process's */
  GError *failure;  /* (owned) (nullable) why there is no connection, area or relay */
  guint64 n_dropped_before;

  PerfQueue queue;
} PerfClient;

/* Starts no thread and opens nothing. @settings stay valid until it is closed. */
PerfClient *perf_client_new (PerfSettings *settings);
/* Disconnects for good, as the counters are disposed. Results may still be submitted.
 * FALSE if the relay is stuck, and may yet use the settings. */
gboolean perf_client_close (PerfClient *self);
/* Once the last query that could submit is gone. */
void perf_client_free (PerfClient *self);

/* As the methods of PerfEventsCounters. */
void
perf_client_connect (PerfClient *self, PerfClientMode mode, const char *app_name, const char *bus);
void perf_client_disconnect (PerfClient *self);
gboolean perf_client_sync (PerfClient *self, guint timeout_ms, GError **error);
void perf_client_run_relay (PerfClient *self, GCancellable *cancellable);
guint64 perf_client_get_n_dropped (PerfClient *self);

/* A sync that logs nothing, and so may be made while connecting. */
gboolean perf_client_sync_until (PerfClient *self, gint64 deadline, GError **error);

/* For the application's own setters. Takes @list, which is that of @order, parsed. */
PerfChanges perf_client_change (PerfClient *self, const PerfOrder *order, PerfEventList *list);

/* Queues a complete result, on the query's thread; does nothing unless it is connected. Never
 * waits for the relay, and allocates nothing in the steady state.
 * @thread_index is a small number that differs between threads. */
void perf_client_submit (PerfClient *self, const PerfResult *result, guint thread_index);

/* Whether the settings have changed, or the relay or the area is missing. */
static inline gboolean
perf_client_is_stale (PerfClient *self)
{
  const PerfArea *area = atomic_load_explicit (&self->watched, memory_order_acquire);

  if (area == NULL)
    return atomic_load_explicit (&self->lacks_area, memory_order_relaxed);
  return area->generation != self->follower.generation ||
         *perf_robust_get_word (&area->relay_lock) != self->relay_seen;
}

void perf_client_mend (PerfClient *self);

/* Before the settings are used. Takes the latest, and starts what is missing without waiting for
 * it. */
static inline void
perf_client_refresh (PerfClient *self)
{
  if (G_UNLIKELY (perf_client_is_stale (self)))
    perf_client_mend (self);
}

/* For perf-lifecycle.c. The first leaves the follower's lock held, and the next two release it. */
void perf_client_prepare_fork (PerfClient *self);
void perf_client_resume_parent (PerfClient *self);
void perf_client_adopt_child (PerfClient *self);
void perf_client_exit (PerfClient *self, gint64 deadline);
