/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-follower-private.h"
#include "bus/perf-wire-private.h"

/* The application's side of the Collector's `settings` and `state`: applies
 * the one, and works out what the service has yet to hear of the other. For the relay. */
typedef struct _PerfState PerfState;

/* NULL for lack of memory. @pid: of the relay's process, as its results give it */
PerfState *perf_state_new (PerfFollower *follower, PerfArea *area, int pid);
void perf_state_free (PerfState *self);

/* @settings: at their a{sv}. Returns their `delivered`, or -1. */
gint64 perf_state_apply (PerfState *self, PerfReader *settings);

/* Whether the service has yet to hear of anything, and whether it is waiting to. */
gboolean perf_state_has_news (PerfState *self);
gboolean perf_state_owes_answer (PerfState *self);

/* These write entries of an a{sv}: the whole state for Register, and what has changed since
 * either was last called. */
void perf_state_write_all (PerfState *self, PerfWriter *writer);
void perf_state_write_changes (PerfState *self, PerfWriter *writer);
