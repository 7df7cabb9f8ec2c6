/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-cause-private.h"
#include "counting/perf-tally-private.h"
#include "events/perf-event-list-private.h"

/* How opening one event went. */
typedef struct
{
  gboolean counts; /* there will be numbers, if only in part or from a stand-in */
  PerfEventFlags flags;
  PerfCause cause;     /* of there being none, or of the flags */
  gboolean has_fitted; /* before opening: some thread has counted it, so its braces can fit */
} PerfOutcome;

/* Says in @marks what @outcome says of the event at @index. */
void perf_outcome_mark (const PerfOutcome *outcome, guint index, PerfMarks *marks);

/* Queues a message for each cause among the events in @mask that this process
 * has not reported. An unsupported event is reported once by its name. */
void perf_outcomes_report (const PerfEventList *list, const PerfOutcome *outcomes, guint64 mask);
/* From now on that says nothing in this process. */
void perf_outcomes_keep_quiet (void);
