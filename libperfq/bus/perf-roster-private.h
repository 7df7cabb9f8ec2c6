/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-area-private.h"

/* The application's living processes. */

/* For a process's main thread, which must keep the area mapped until it has left.
 * NULL if there are too many. */
PerfSlot *perf_roster_join (PerfArea *area, int pid);
/* FALSE if this is not that thread, so that the slot's memory has to stay. */
gboolean perf_roster_leave (PerfSlot *slot);

/* Returns how many there are. @pids: (nullable): room for PERF_MAX_PROCESSES; 0 is an unknown one
 */
guint perf_roster_list (PerfArea *area, guint32 *pids);

/* Names one process for good, and is never 0. */
typedef guint64 PerfProcess;

/* @slot: (nullable): its own; without one it is known by @pid alone */
PerfProcess perf_roster_identify (PerfArea *area, const PerfSlot *slot, int pid);
/* Negative if it has gone, and 0 if it is in another pid namespace. */
int perf_roster_find_pid (PerfArea *area, PerfProcess process);

/* Whether this process is the one to start a relay; if so it clears the claim once it has.
 * @slot: (nullable): its own */
gboolean perf_roster_claim (PerfArea *area, PerfSlot *slot);
