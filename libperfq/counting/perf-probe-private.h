/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-event-set-private.h"
#include "events/perf-declarations-private.h"

/* Those of the default counters, once they exist: what perfq_probe_events() goes by. */
extern _Atomic (const PerfDeclarations *) perf_probe_default_declarations;

/* Opens and closes @set, so that it knows its refusals. Returns what a query would be marked with.
 */
PerfMarks perf_probe_rehearse (PerfEventSet *set);

/* A PerfEventValue, of a set of its own, for each event of the catalogue, and then for each
 * declared one. */
GPtrArray *perf_probe_catalogue (const PerfDeclarations *declarations);
