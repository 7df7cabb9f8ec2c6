/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

G_BEGIN_DECLS

#define PERF_TYPE_EVENTS_COUNTERS (perf_events_counters_get_type ())

PERFQ_EXPORT
G_DECLARE_FINAL_TYPE (PerfEventsCounters, perf_events_counters, PERF, EVENTS_COUNTERS, GObject)

PERFQ_EXPORT
PerfEventsCounters *perf_events_counters_new (void);
PERFQ_EXPORT
PerfEventsCounters *perf_events_counters_get_default (void);

PERFQ_EXPORT
gboolean perf_events_counters_get_enabled (PerfEventsCounters *self);
PERFQ_EXPORT
void perf_events_counters_set_enabled (PerfEventsCounters *self, gboolean enabled);
PERFQ_EXPORT
char *perf_events_counters_dup_event_list (PerfEventsCounters *self);
PERFQ_EXPORT
gboolean
perf_events_counters_set_event_list (PerfEventsCounters *self, const char *list, GError **error);
PERFQ_EXPORT
guint perf_events_counters_get_sample_every (PerfEventsCounters *self);
PERFQ_EXPORT
void perf_events_counters_set_sample_every (PerfEventsCounters *self, guint sample_every);
PERFQ_EXPORT
GOptionGroup *perf_events_counters_get_option_group (PerfEventsCounters *self);

PERFQ_EXPORT
gboolean perf_events_counters_declare_event (PerfEventsCounters *self,
                                             const char *name,
                                             const char *unit,
                                             const char *description,
                                             GError **error);

PERFQ_EXPORT
PerfDescriptorsHolder *perf_events_counters_prepare_thread (PerfEventsCounters *self);

PERFQ_EXPORT
void perf_events_counters_attach (PerfEventsCounters *self, GMainContext *context);
PERFQ_EXPORT
void perf_events_counters_detach (PerfEventsCounters *self);
PERFQ_EXPORT
guint64 perf_events_counters_get_n_dropped (PerfEventsCounters *self);

PERFQ_EXPORT
void perf_events_counters_connect_service (PerfEventsCounters *self,
                                           const char *app_name,
                                           const char *bus);
PERFQ_EXPORT
void perf_events_counters_prepare_service (PerfEventsCounters *self,
                                           const char *app_name,
                                           const char *bus);
PERFQ_EXPORT
void perf_events_counters_run_relay (PerfEventsCounters *self, GCancellable *cancellable);
PERFQ_EXPORT
gboolean perf_events_counters_is_connected (PerfEventsCounters *self);
PERFQ_EXPORT
void perf_events_counters_follow_service (PerfEventsCounters *self);
PERFQ_EXPORT
void perf_events_counters_disconnect_service (PerfEventsCounters *self);
PERFQ_EXPORT
gboolean perf_events_counters_sync (PerfEventsCounters *self, guint timeout_ms, GError **error);

G_END_DECLS
