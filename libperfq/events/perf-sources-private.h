/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where events come from: perf-resolve-*.c, each of which knows one kind of name. */

#pragma once

#include "events/perf-catalogue-private.h"
#include "events/perf-pmu-private.h"
#include "events/perf-suggest-private.h"

#define PERF_LIST_ADVICE "“perfqctl list” shows every event."

/* Intel's names for the fixed counter that sysfs calls "slots". */
#define PERF_SLOTS_ALIASES "topdown.slots topdown:slots"

/* Each of these makes a new event from a name that has no modifier. */
PerfEvent *perf_resolve_entry (PerfPmus *pmus, const PerfCatalogueEntry *entry);
PerfEvent *perf_resolve_raw (PerfPmus *pmus, guint64 config);
PerfEvent *perf_resolve_pmu_terms (PerfPmus *pmus, const char *name, GError **error);
PerfEvent *perf_resolve_tracepoint (const char *name, GError **error);

/* These return NULL without an error when the name is not theirs. */
PerfEvent *perf_resolve_on_core (PerfPmu *pmu, const char *text);
PerfEvent *perf_resolve_vendor_alias (PerfPmus *pmus, const char *name);
PerfEvent *perf_resolve_pmu_event (PerfPmus *pmus, const char *name, GError **error);
PerfEvent *perf_resolve_native (PerfPmus *pmus, const char *name, GError **error);
/* Both are in lower case. @has_pmu: the PMU is here, but does not know @terms. */
PerfEvent *perf_resolve_absent (const char *pmu, const char *terms, gboolean has_pmu);

/* Gives @resolved the terms of its formula on @core, if there is one. */
void perf_topdown_add_terms (PerfPmu *core, PerfEvent *resolved, PerfSlotsKind kind);

/* "family/event/" for every named event in sysfs, each once. */
GPtrArray *perf_pmus_list_event_names (PerfPmus *pmus);

/* Whether @name has the form "system:event", and whether it has wildcards too. */
gboolean perf_tracepoint_is_name (const char *name);
gboolean perf_tracepoint_is_pattern (const char *name);
/* The names of the tracepoints that match; none while tracefs is unreadable. */
GPtrArray *perf_tracepoint_expand (const char *pattern);

void perf_absent_suggest (PerfSuggestion *suggestion);
void perf_native_suggest (PerfSuggestion *suggestion);
