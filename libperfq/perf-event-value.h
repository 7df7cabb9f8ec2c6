/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

G_BEGIN_DECLS

#define PERF_TYPE_EVENT_VALUE (perf_event_value_get_type ())
#define PERF_TYPE_EVENT_STATUS (perf_event_status_get_type ())
#define PERF_TYPE_EVENT_FLAGS (perf_event_flags_get_type ())

/**
 * PerfEventStatus:
 * @PERF_EVENT_STATUS_COUNTED: the number is exact
 * @PERF_EVENT_STATUS_SCALED: the event shared the PMU, so the number is an estimate
 * @PERF_EVENT_STATUS_PARTIAL: a thread or a child lacked the event, so the number is too low
 * @PERF_EVENT_STATUS_NOT_COUNTED: the event never ran during the query
 * @PERF_EVENT_STATUS_UNSUPPORTED: this machine has no such event
 * @PERF_EVENT_STATUS_DENIED: this process may not count the event
 * @PERF_EVENT_STATUS_NO_DESCRIPTORS: the process is short of file descriptors
 *
 * How far a value can be trusted. Only the first three come with a number.
 */
typedef enum
{
  PERF_EVENT_STATUS_COUNTED,
  PERF_EVENT_STATUS_SCALED,
  PERF_EVENT_STATUS_PARTIAL,
  PERF_EVENT_STATUS_NOT_COUNTED,
  PERF_EVENT_STATUS_UNSUPPORTED,
  PERF_EVENT_STATUS_DENIED,
  PERF_EVENT_STATUS_NO_DESCRIPTORS,
} PerfEventStatus;

/**
 * PerfEventFlags:
 * @PERF_EVENT_FLAGS_NONE: nothing to add
 * @PERF_EVENT_FLAGS_USER_ONLY: what happened in kernel mode is left out
 * @PERF_EVENT_FLAGS_MACHINE_WIDE: the whole machine's count while the query was open
 * @PERF_EVENT_FLAGS_STAND_IN: from `getrusage` or the thread's CPU clock, in place of perf
 *
 * What a value covers.
 */
typedef enum /*< flags >*/
{
  PERF_EVENT_FLAGS_NONE = 0,
  PERF_EVENT_FLAGS_USER_ONLY = 1 << 0,
  PERF_EVENT_FLAGS_MACHINE_WIDE = 1 << 1,
  PERF_EVENT_FLAGS_STAND_IN = 1 << 2,
} PerfEventFlags;

PERFQ_EXPORT
GType perf_event_status_get_type (void);
PERFQ_EXPORT
const char *perf_event_status_to_string (PerfEventStatus status);
PERFQ_EXPORT
GType perf_event_flags_get_type (void);

PERFQ_EXPORT
GType perf_event_value_get_type (void);
PERFQ_EXPORT
PerfEventValue *perf_event_value_copy (const PerfEventValue *self);
PERFQ_EXPORT
void perf_event_value_free (PerfEventValue *self);
PERFQ_EXPORT
PerfEventInfo *perf_event_value_get_event (const PerfEventValue *self);
PERFQ_EXPORT
PerfEventStatus perf_event_value_get_status (const PerfEventValue *self);
PERFQ_EXPORT
PerfEventFlags perf_event_value_get_flags (const PerfEventValue *self);
PERFQ_EXPORT
const char *perf_event_value_get_reason (const PerfEventValue *self);
PERFQ_EXPORT
const char *perf_event_value_get_cause (const PerfEventValue *self);
PERFQ_EXPORT
const char *perfq_cause_get_command (const char *cause);
PERFQ_EXPORT
gboolean perf_event_value_get_value (const PerfEventValue *self, guint64 *value);
PERFQ_EXPORT
gboolean perf_event_value_get_raw_count (const PerfEventValue *self, guint64 *count);
PERFQ_EXPORT
guint64 perf_event_value_get_time_enabled (const PerfEventValue *self);
PERFQ_EXPORT
guint64 perf_event_value_get_time_running (const PerfEventValue *self);
PERFQ_EXPORT
double perf_event_value_get_coverage (const PerfEventValue *self);

PERFQ_EXPORT
GPtrArray *perfq_probe_events (const char *list, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfEventValue, perf_event_value_free)

G_END_DECLS
