/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-catalogue-private.h"
#include "events/perf-pmu-private.h"
#include "events/perf-suggest-private.h"

#define PERF_LIST_ADVICE "“perfqctl list” shows every event."

/* Each of these makes a new event from a name that has no modifier. */
PerfEvent *perf_resolve (PerfPmus *pmus, const char *name, GError **error);
PerfEvent *perf_resolve_entry (PerfPmus *pmus, const PerfCatalogueEntry *entry);
PerfEvent *perf_resolve_pmu_terms (PerfPmus *pmus, const char *name, GError **error);
PerfEvent *perf_resolve_tracepoint (const char *name, GError **error);

/* These return NULL without an error when the name is not theirs. */
PerfEvent *perf_resolve_pmu_event (PerfPmus *pmus, const char *name, GError **error);
PerfEvent *perf_resolve_native (PerfPmus *pmus, const char *name, GError **error);

/* Does nothing if the event's source cannot tell the modes apart. */
void perf_resolve_apply_modes (PerfEvent *resolved, PerfModes modes);

/* "family/event/" for every named event in sysfs, each once. */
GPtrArray *perf_pmus_list_event_names (PerfPmus *pmus);

/* Whether @name has the form "system:event", with or without wildcards. */
gboolean perf_tracepoint_is_name (const char *name);
/* The names of the tracepoints that match; none while tracefs is unreadable. */
GPtrArray *perf_tracepoint_expand (const char *pattern);

void perf_native_suggest (PerfSuggestion *suggestion);

/* Every PerfEvent of perfq_list_events(). */
GPtrArray *perf_resolve_catalogue (void);
