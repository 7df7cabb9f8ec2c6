/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-event-value.h"

G_BEGIN_DECLS

#define PERF_TYPE_RESULT (perf_result_get_type ())

PERFQ_EXPORT
GType perf_result_get_type (void);
PERFQ_EXPORT
PerfResult *perf_result_ref (PerfResult *self);
PERFQ_EXPORT
void perf_result_unref (PerfResult *self);

PERFQ_EXPORT
const char *perf_result_get_name (PerfResult *self);
PERFQ_EXPORT
guint64 perf_result_get_id (PerfResult *self);
PERFQ_EXPORT
guint64 perf_result_get_parent_id (PerfResult *self);
PERFQ_EXPORT
guint64 perf_result_get_start_ns (PerfResult *self);
PERFQ_EXPORT
guint64 perf_result_get_wall_ns (PerfResult *self);
PERFQ_EXPORT
guint perf_result_get_sample_every (PerfResult *self);
PERFQ_EXPORT
const char *perf_result_get_label (PerfResult *self, const char *key);
PERFQ_EXPORT
char **perf_result_dup_label_keys (PerfResult *self);

PERFQ_EXPORT
guint perf_result_get_n_events (PerfResult *self);
PERFQ_EXPORT
PerfEventInfo *perf_result_get_event (PerfResult *self, guint index);
PERFQ_EXPORT
PerfEventStatus
perf_result_read_event (PerfResult *self, guint index, guint64 *value, PerfEventFlags *flags);
PERFQ_EXPORT
gboolean perf_result_get_value (PerfResult *self, const char *event, guint64 *value);
PERFQ_EXPORT
gboolean perf_result_get_self_value (PerfResult *self, const char *event, guint64 *value);
PERFQ_EXPORT
PerfEventValue *perf_result_dup_event_value (PerfResult *self, const char *event);
PERFQ_EXPORT
PerfEventValue *perf_result_dup_self_event_value (PerfResult *self, const char *event);
PERFQ_EXPORT
gboolean perf_result_get_metric (PerfResult *self, const char *metric, double *value);

PERFQ_EXPORT
guint perf_result_get_n_threads (PerfResult *self);
PERFQ_EXPORT
int perf_result_get_thread_id (PerfResult *self, guint index);
PERFQ_EXPORT
gboolean
perf_result_get_thread_value (PerfResult *self, guint index, const char *event, guint64 *value);

PERFQ_EXPORT
GBytes *perf_result_export (PerfResult *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfResult, perf_result_unref)

G_END_DECLS
