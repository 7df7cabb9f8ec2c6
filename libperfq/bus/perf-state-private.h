/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"
#include "query/perf-settings-private.h"

/* The application's side of the Collector's `settings` and `state`: applies
 * the one, and works out what the service has yet to hear of the other. */
typedef struct _PerfState PerfState;

PerfState *perf_state_new (PerfSettings *counters);
void perf_state_free (PerfState *self);

void perf_state_apply (PerfState *self, GVariant *settings);

/* Adds the whole state, for Register. */
void perf_state_add_all (PerfState *self, GVariantDict *state);
/* Adds what has changed since either was last called. */
void perf_state_add_changes (PerfState *self, GVariantDict *state);
