/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-event-set-private.h"
#include "counting/perf-outcome-private.h"

/* A plan remembers outcomes for an event set, so that a thousand threads do
 * not each meet, explain and log the same refusal. */
PerfPlan *perf_plan_new (guint n_events);
void perf_plan_free (PerfPlan *self);

/* Fills @outcomes with what a thread should assume before it opens the set. */
void perf_plan_recall (PerfEventSet *set, PerfOutcome *outcomes);
/* Stores the outcomes of the events in @mask, and queues messages for new causes. */
void perf_plan_record (PerfEventSet *set, const PerfOutcome *outcomes, guint64 mask);
/* The caller has the global lock. */
gboolean perf_plan_has_denials (PerfEventSet *set);

/* The kernel takes milliseconds to open a thread's event when no other exists,
 * and thread pools let all their threads go. So one is kept until the set is retired. */
void perf_plan_keep_warm (PerfEventSet *set);
/* The same ahead of the set's first query, so that whoever switches counting on does the waiting.
 */
void perf_plan_warm_up (PerfEventSet *set);
void perf_plan_let_cool (PerfEventSet *set);
