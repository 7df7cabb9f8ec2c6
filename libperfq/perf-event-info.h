/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

G_BEGIN_DECLS

#define PERF_TYPE_EVENT_INFO (perf_event_info_get_type ())
#define PERF_TYPE_EVENT_KIND (perf_event_kind_get_type ())

/**
 * PerfEventKind:
 * @PERF_EVENT_KIND_SOFTWARE: counted by the kernel, such as `page-faults`
 * @PERF_EVENT_KIND_HARDWARE: counted by the processor's core PMU: generic, cache, raw and native
 * @PERF_EVENT_KIND_TRACEPOINT: a kernel tracepoint
 * @PERF_EVENT_KIND_BREAKPOINT: accesses to one address
 * @PERF_EVENT_KIND_PMU: counted per thread by another PMU, such as `msr/tsc/`
 * @PERF_EVENT_KIND_MACHINE: counted for the whole machine, such as package energy
 * @PERF_EVENT_KIND_RUSAGE: from `getrusage`; needs no permission
 * @PERF_EVENT_KIND_PROCFS: from the thread's files in `/proc`; needs no permission
 * @PERF_EVENT_KIND_TOOL: from the library's own clock: `duration-time`
 * @PERF_EVENT_KIND_APP: counted by the application, such as `app-rows`
 *
 * Where an event's number comes from.
 */
typedef enum
{
  PERF_EVENT_KIND_SOFTWARE,
  PERF_EVENT_KIND_HARDWARE,
  PERF_EVENT_KIND_TRACEPOINT,
  PERF_EVENT_KIND_BREAKPOINT,
  PERF_EVENT_KIND_PMU,
  PERF_EVENT_KIND_MACHINE,
  PERF_EVENT_KIND_RUSAGE,
  PERF_EVENT_KIND_PROCFS,
  PERF_EVENT_KIND_TOOL,
  PERF_EVENT_KIND_APP,
} PerfEventKind;

PERFQ_EXPORT
GType perf_event_kind_get_type (void);

PERFQ_EXPORT
G_DECLARE_FINAL_TYPE (PerfEventInfo, perf_event_info, PERF, EVENT_INFO, GObject)

PERFQ_EXPORT
PerfEventInfo *perf_event_info_lookup (const char *name, GError **error);
PERFQ_EXPORT
const char *perf_event_info_get_name (PerfEventInfo *self);
PERFQ_EXPORT
const char *const *perf_event_info_get_aliases (PerfEventInfo *self);
PERFQ_EXPORT
const char *perf_event_info_get_description (PerfEventInfo *self);
PERFQ_EXPORT
const char *perf_event_info_get_unit (PerfEventInfo *self);
PERFQ_EXPORT
double perf_event_info_get_scale (PerfEventInfo *self);
PERFQ_EXPORT
PerfEventKind perf_event_info_get_kind (PerfEventInfo *self);
PERFQ_EXPORT
gboolean perf_event_info_get_encoding (PerfEventInfo *self, guint32 *type, guint64 *config);
PERFQ_EXPORT
gboolean perf_event_info_fill_attr (PerfEventInfo *self, guint index, gpointer attr);

PERFQ_EXPORT
GPtrArray *perfq_parse_event_list (const char *list, GError **error);
PERFQ_EXPORT
GPtrArray *perfq_list_events (void);
PERFQ_EXPORT
const char *const *perfq_list_presets (void);

G_END_DECLS
