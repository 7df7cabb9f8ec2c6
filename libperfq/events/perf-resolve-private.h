/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-sources-private.h"

/* Makes a new event from a name that has no modifier. */
PerfEvent *perf_resolve (PerfPmus *pmus, const char *name, GError **error);

/* Does nothing if the event's source cannot tell the modes apart. */
void perf_resolve_apply_modes (PerfEvent *resolved, PerfModes modes);

/* Every PerfEvent of perfq_list_events(). */
GPtrArray *perf_resolve_catalogue (void);
