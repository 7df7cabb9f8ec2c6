/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-pool-private.h"
#include "query/perf-query-private.h"

/* A child on another event list would leave a gap in its parent's totals. So
 * while it is charged, the parent's own meter runs in its shadow, for the
 * events that the child lacks. An entry has a shadow for each such ancestor. */

/* The events of @parent that @child lacks. */
guint64 perf_shadow_find_gap (const PerfEventSet *parent, const PerfEventSet *child);

/* As @query is entered, and as it is left. */
void perf_shadows_cast (GArray **shadows, PerfQuery *query, PerfPool *pool);
void perf_shadows_lift (GArray *shadows);

/* Around each of its intervals. */
void perf_shadows_open (GArray *shadows);
void perf_shadows_start (GArray *shadows);
void perf_shadows_stop (GArray *shadows);
