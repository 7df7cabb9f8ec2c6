/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-client-private.h"
#include "counting/perf-event-set-private.h"
#include "perf-events-counters.h"

typedef struct _PerfSink PerfSink;

typedef enum
{
  PERF_CHANGED_ENABLED = 1 << 0,
  PERF_CHANGED_EVENT_LIST = 1 << 1,
  PERF_CHANGED_SAMPLE_EVERY = 1 << 2,
} PerfChanges;

struct _PerfEventsCounters
{
  GObject parent_instance;

  /* The serial of @set, or 0 when off: all that a query reads while nothing changes. */
  atomic_uint_fast64_t serial;
  atomic_uint sample_every;

  PerfEventSet *set;  /* (owned) never NULL; guarded by the global lock */
  PerfSink *sink;     /* (owned) */
  PerfClient *client; /* the sink's; idle until connect_service */
};

/* The current list's set, also while counting is off. */
PerfEventSet *perf_events_counters_dup_set (PerfEventsCounters *self);
/* The same, but NULL while counting is off. */
PerfEventSet *perf_events_counters_dup_live_set (PerfEventsCounters *self);

void perf_events_counters_announce (PerfEventsCounters *self, PerfChanges changes);
void perf_events_counters_emit_finished (PerfEventsCounters *self, PerfResult *result);

/* Applies PERFQ_ENABLED, PERFQ_EVENTS and PERFQ_SAMPLE_EVERY, and queues messages for bad ones. */
void perf_events_counters_read_environment (PerfEventsCounters *self);

/* Changes settings for the service, as one step: no query sees only part of
 * it. NULL leaves a setting alone, and a bad list changes nothing. Does not
 * call perf_client_settings_changed(). Takes no reference to @self, so the
 * bus thread may call it until perf_client_close() returns. */
gboolean perf_events_counters_apply (PerfEventsCounters *self,
                                     const gboolean *enabled,
                                     const char *list,
                                     const guint *sample_every,
                                     GError **error);
