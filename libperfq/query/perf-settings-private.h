/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-event-set-private.h"
#include "events/perf-declarations-private.h"

typedef enum
{
  PERF_CHANGED_ENABLED = 1 << 0,
  PERF_CHANGED_EVENT_LIST = 1 << 1,
  PERF_CHANGED_SAMPLE_EVERY = 1 << 2,
} PerfChanges;

/* Where complete queries go, and news of the settings. It is the start of an atomic rc box, which
 * event sets share, so a query may outlive its PerfEventsCounters. */
typedef struct _PerfSink PerfSink;
typedef struct _PerfMarker PerfMarker;

struct _PerfSink
{
  /* On the query's thread. @thread_index is a small number that differs between threads. */
  void (*deliver) (PerfSink *self, PerfQuery *query, guint thread_index);
  gboolean (*is_connected) (PerfSink *self);
  void (*announce) (PerfSink *self, PerfChanges changes);
  void (*claim_trail) (PerfSink *self, PerfMarker *marker);
  GDestroyNotify clear;
  atomic_uint epoch; /* 0 while it has no trails to give, and new whenever they are */
};

PerfSink *perf_sink_ref (PerfSink *self);
void perf_sink_unref (gpointer self);

/* What new queries are counted by. */
typedef struct
{
  /* The serial of @set, or 0 when off: all that a query reads while nothing changes. */
  atomic_uint_fast64_t serial;
  atomic_uint sample_every;

  PerfEventSet *set;             /* (owned) never NULL; guarded by the global lock */
  PerfSink *sink;                /* (owned) */
  PerfDeclarations declarations; /* guarded by the global lock */
} PerfSettings;

/* Off, with the list `default`. Takes @sink. */
void perf_settings_init (PerfSettings *self, PerfSink *sink);
void perf_settings_clear (PerfSettings *self);

/* The current list's set, also while counting is off. */
PerfEventSet *perf_settings_dup_set (PerfSettings *self);
/* The same, but NULL while counting is off. */
PerfEventSet *perf_settings_dup_live_set (PerfSettings *self);

/* Makes one step of it, so that no query sees only a part. NULL leaves a setting alone. Takes
 * @list. */
PerfChanges perf_settings_change (PerfSettings *self,
                                  const gboolean *enabled,
                                  PerfEventList *list,
                                  const guint *every);
