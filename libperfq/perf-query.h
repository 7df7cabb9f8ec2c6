/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

G_BEGIN_DECLS

#define PERF_TYPE_QUERY (perf_query_get_type ())

PERFQ_EXPORT
GType perf_query_get_type (void);
PERFQ_EXPORT
PerfQuery *perf_query_new (PerfEventsCounters *counters, const char *name, PerfQuery *parent);
PERFQ_EXPORT
PerfQuery *perf_query_begin (PerfEventsCounters *counters, const char *name);
PERFQ_EXPORT
PerfQuery *perf_query_get_current (void);
PERFQ_EXPORT
PerfQuery *perf_query_ref (PerfQuery *self);
PERFQ_EXPORT
void perf_query_unref (PerfQuery *self);

PERFQ_EXPORT
void perf_query_enter (PerfQuery *self);
PERFQ_EXPORT
void perf_query_enter_late (PerfQuery *self);
PERFQ_EXPORT
void perf_query_leave (PerfQuery *self);
PERFQ_EXPORT
void perf_query_pause (PerfQuery *self);
PERFQ_EXPORT
gboolean perf_query_resume (PerfQuery *self);
PERFQ_EXPORT
void perf_query_end (PerfQuery *self);
PERFQ_EXPORT
void perf_query_end_now (PerfQuery *self);
PERFQ_EXPORT
void perf_query_discard (PerfQuery *self);

PERFQ_EXPORT
gboolean perf_query_is_active (PerfQuery *self);
PERFQ_EXPORT
guint64 perf_query_get_id (PerfQuery *self);
PERFQ_EXPORT
void perf_query_set_name (PerfQuery *self, const char *name);
PERFQ_EXPORT
gboolean perf_query_set_label (PerfQuery *self, const char *key, const char *value);
PERFQ_EXPORT
gboolean perf_query_wants_counts (PerfQuery *self);
PERFQ_EXPORT
void perf_query_add_count (PerfQuery *self, const char *name, guint64 n);
PERFQ_EXPORT
gboolean perf_query_import (PerfQuery *self, GBytes *part, GError **error);
PERFQ_EXPORT
PerfResult *perf_query_get_result (PerfQuery *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfQuery, perf_query_unref)

G_END_DECLS
