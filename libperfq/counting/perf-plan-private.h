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
