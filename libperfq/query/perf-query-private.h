/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "base/perf-lock-private.h"
#include "perf-query.h"
#include "query/perf-result-private.h"
#include "query/perf-settings-private.h"

/* Of a thread's stack, and of a chain of parents. */
#define PERF_MAX_DEPTH 256

/* A query's count has the application's references in its low half. The high
 * half is holds, which keep the memory but do not keep the query from ending:
 * one until it is complete, and one for each child, carrier and reference to its result. */
#define PERF_QUERY_REF G_GUINT64_CONSTANT (1)
#define PERF_QUERY_HOLD (G_GUINT64_CONSTANT (1) << 32)

typedef enum
{
  PERF_QUERY_OFF,      /* shared and inert */
  PERF_QUERY_TOO_DEEP, /* shared and inert, as are its children */
  PERF_QUERY_UNSAMPLED,
  PERF_QUERY_ACTIVE,
} PerfQueryKind;

struct _PerfQuery
{
  PerfResult result; /* first, so that each leads to the other */

  /* Fixed at creation. Only an active query has a parent. */
  PerfQueryKind kind;
  guint depth;
  guint generation;  /* the process it began in */
  gboolean mixed;    /* some gap, here or in an ancestor, is not 0 */
  guint64 gap;       /* the parent's events that this query's list lacks */
  PerfQuery *parent; /* (owned) (nullable) a hold */
  guint64 start;     /* by the monotonic clock */
  guint64 begun;     /* the same, but pauses do not move it; 0 until the call that makes it ends */

  atomic_uint_fast64_t count;
  atomic_uint n_carriers; /* callbacks to come, which put off its end */
  atomic_bool ready;      /* the result is whole */

  /* Guards what follows, and the result until it is complete. */
  PerfLock lock;
  atomic_bool ended;
  atomic_bool complete;
  gboolean discarded;
  atomic_bool cut_short; /* complete, but threads are still inside, and keep its hold */
  guint n_inside;        /* entries on threads' stacks */
  atomic_uint n_renames;
  guint64 stop; /* the end of its last interval */

  /* For a query that pauses, which one thread uses at a time. Pausing also moves its start. */
  guint64 paused_at;      /* 0 unless it is paused */
  guint64 visited_ns;     /* in its first thread's visits; not yet in the result */
  guint64 visited_clocks; /* the events that are that time; 0 if it cannot be visited */

  PerfQuery *next; /* in a cache of spare queries, or a mailbox */
};

static inline gboolean
perf_query_is_inert (const PerfQuery *self)
{
  return self->kind < PERF_QUERY_UNSAMPLED;
}

static inline gboolean
perf_query_is_counted (const PerfQuery *query)
{
  return query != NULL && query->kind == PERF_QUERY_ACTIVE;
}

/* Whether counts may still be added. The caller has the lock. */
static inline gboolean
perf_query_is_open (const PerfQuery *self)
{
  return !atomic_load_explicit (&self->complete, memory_order_relaxed) &&
         self->generation == perf_fork_generation;
}

static inline void
perf_query_hold (PerfQuery *self)
{
  atomic_fetch_add_explicit (&self->count, PERF_QUERY_HOLD, memory_order_relaxed);
}

/* What every query is while counting is off. */
extern PerfQuery perf_query_off __attribute__ ((visibility ("hidden")));

/* perf_query_new() and perf_query_begin(), given what they read as the serial of @settings. */
PerfQuery *
perf_query_make (PerfSettings *settings, guint64 serial, const char *name, PerfQuery *parent);
PerfQuery *perf_query_make_and_enter (PerfSettings *settings, guint64 serial, const char *name);

void perf_query_release (PerfQuery *self);

/* Adds visited_ns to the result, as the query completes. */
void perf_query_add_visits (PerfQuery *self);

/* For the thread that has dropped the last reference, and still has a hold. */
void perf_query_let_go (PerfQuery *self);

/* A carrier is not a reference. If it were, the scope that began the query
 * would close with its thread still inside, and nothing would ever leave it. */
void perf_query_add_carrier (PerfQuery *self);
void perf_query_remove_carrier (PerfQuery *self);
/* Enters for a carrier's callback, which stays inside when the last reference goes. */
void perf_query_enter_carried (PerfQuery *self);
