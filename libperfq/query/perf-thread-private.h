/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-pool-private.h"
#include "query/perf-marker-private.h"
#include "query/perf-query-cache-private.h"
#include "query/perf-shadow-private.h"

typedef struct
{
  PerfQuery *query;   /* kept by the hold of an incomplete query */
  PerfHolder *holder; /* acquired; NULL for an unsampled query */
  GArray *shadows;    /* (owned) (nullable) stays with this place in the stack */
  gboolean carried;   /* made by a helper, around one callback */
} PerfEntry;

/* A piece of work between perf_query_resume() and perf_query_pause(), on a thread whose stack is
 * empty. If the meter sees that only time has passed in it, it needs no entry, lock or mark. Any
 * other call, or a fault or a switch, first makes it an ordinary entry that began when it did. */
typedef struct
{
  PerfQuery *query;   /* (nullable) the one being visited */
  PerfHolder *holder; /* (nullable) acquired from a pause until the thread's next other call */
  guint64 start;
} PerfVisit;

/* All that the library keeps for one thread, and that only this thread touches.
 *
 * The top of the stack is the query being charged. Each public call suspends
 * it, does its own work, and resumes whichever query is on top then, so the
 * library's page faults and system calls are charged to none. */
typedef struct
{
  PerfEntry *entries; /* (owned) */
  guint depth;
  guint capacity;
  gboolean charging;
  PerfVisit visit;
  PerfMarker *markers; /* (owned) (nullable) that of the last counted query first */

  PerfPool pool;
  PerfQueryCache cache;

  int id;      /* the kernel's */
  guint index; /* in order of first use */
  guint64 next_query_id;
  guint64 epoch_offset; /* from the monotonic clock to the real one */
  guint64 epoch_offset_until;
  int *error_number; /* this thread's errno, which no call of ours may change */
} PerfThread;

extern _Thread_local PerfThread *perf_thread_self __attribute__ ((tls_model ("initial-exec")));

PerfThread *perf_thread_create (void);

static inline PerfThread *
perf_thread_get (void)
{
  return G_LIKELY (perf_thread_self != NULL) ? perf_thread_self : perf_thread_create ();
}

static inline PerfEntry *
perf_thread_top (const PerfThread *self)
{
  return self->depth > 0 ? &self->entries[self->depth - 1] : NULL;
}

guint64 perf_thread_stop_charging (PerfThread *self);

/* Charges the top query for the work so far. Returns the time, or 0 if none was being charged. */
static inline guint64
perf_thread_suspend (PerfThread *self)
{
  return self->charging ? perf_thread_stop_charging (self) : 0;
}

/* Starts charging the top query, and shows it on the thread's trails. Returns the time, or 0 if
 * there is none to charge. @suspended_at: as from perf_thread_suspend() */
guint64 perf_thread_resume (PerfThread *self, guint64 suspended_at);

/* Shows a change of the top query that came with no pause. */
void perf_thread_mark (PerfThread *self);

void perf_thread_end_visits (PerfThread *self);

/* Suspends the thread's query for the length of a public call. */
typedef struct
{
  PerfThread *thread;
  guint64 time; /* 0 if no query was being charged */
  int error_number;
} PerfPause;

static inline PerfPause
perf_pause_begin (void)
{
  PerfThread *thread = perf_thread_get ();
  int error_number = *thread->error_number;

  if (G_UNLIKELY (thread->visit.holder != NULL || thread->visit.query != NULL))
    perf_thread_end_visits (thread);
  return (PerfPause){ thread, perf_thread_suspend (thread), error_number };
}

static inline guint64
perf_pause_end (const PerfPause *pause)
{
  PerfThread *thread = pause->thread;
  guint64 now = 0;

  if (thread->depth > 0 || thread->markers != NULL)
    now = perf_thread_resume (thread, pause->time);
  *thread->error_number = pause->error_number;
  return now;
}

void perf_thread_grow_stack (PerfThread *self);

/* For a suspended thread whose stack has room. @holder: for the query's set, or NULL. */
static inline void
perf_thread_push (PerfThread *self, PerfQuery *query, PerfHolder *holder)
{
  PerfEntry *entry;

  if (G_UNLIKELY (self->depth == self->capacity))
    perf_thread_grow_stack (self);
  entry = &self->entries[self->depth++];
  entry->query = query;
  entry->holder = holder;
  entry->carried = FALSE;
  if (holder != NULL)
    perf_holder_acquire (holder);
  if (G_UNLIKELY (query->mixed))
    perf_shadows_cast (&entry->shadows, query, &self->pool);
}

typedef enum
{
  PERF_ENTRIES_LATEST,
  PERF_ENTRIES_NOT_CARRIED,
  PERF_ENTRIES_ALL,
} PerfEntries;

guint perf_thread_remove_slowly (PerfThread *self, PerfQuery *query, PerfEntries which);

/* Removes some of the query's entries, and says how many. */
static inline guint
perf_thread_remove (PerfThread *self, PerfQuery *query, PerfEntries which)
{
  const PerfEntry *only = self->entries;

  if (self->depth == 0)
    return 0;
  if (self->depth > 1 || only->query != query || only->carried || query->mixed)
    return perf_thread_remove_slowly (self, query, which);

  if (only->holder != NULL)
    perf_holder_release (only->holder);
  self->depth = 0;
  return 1;
}

void perf_thread_renew_epoch (PerfThread *self);

/* A recent time of the monotonic clock, in nanoseconds since the Unix epoch. */
static inline guint64
perf_thread_to_epoch (PerfThread *self, guint64 time, guint64 now)
{
  if (G_UNLIKELY (now >= self->epoch_offset_until))
    perf_thread_renew_epoch (self);
  return time + self->epoch_offset;
}
