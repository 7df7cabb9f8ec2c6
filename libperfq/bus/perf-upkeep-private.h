/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-client-private.h"

/* Gets a client its area and its relay, and lets them go. All of it needs the follower's lock. */

/* How often to look again while somebody else is starting a relay, or may have died. */
#define PERF_GLANCE_US (20 * G_TIME_SPAN_MILLISECOND)

/* Takes the latest settings, and starts what is missing.
 * @is_due: whether to try what has failed before */
void perf_upkeep_mend (PerfClient *self, gboolean is_due);
/* Makes it idle. The queue, the relay and the area are the caller's to end. */
void perf_upkeep_stop (PerfClient *self);

void perf_upkeep_map_area (PerfClient *self);
void perf_upkeep_leave_area (PerfClient *self);

/* Fails with errno. */
gboolean perf_upkeep_make_relay (PerfClient *self);
/* Frees a relay that has ended, and returns the phase that it was in. */
PerfRelayPhase perf_upkeep_reap_relay (PerfClient *self);

/* Takes @error. @error: (nullable) */
void perf_upkeep_set_failure (PerfClient *self, GError *error);
