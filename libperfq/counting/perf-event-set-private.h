/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-sampler-private.h"
#include "counting/perf-tally-private.h"
#include "events/perf-event-list-private.h"
#include <stdatomic.h>

typedef struct _PerfPlan PerfPlan;
typedef struct _PerfMachine PerfMachine;

#define PERF_MAX_WARM_EVENTS 12

typedef enum
{
  PERF_WARMTH_NONE,
  PERF_WARMTH_HERE,  /* on one of the host's threads */
  PERF_WARMTH_ASIDE, /* on a process that has exited */
} PerfWarmthDegree;

/* The events that keep the kernel ready for a set. Guarded by the global lock. */
typedef struct
{
  guint generation; /* the process that the rest is about */
  PerfWarmthDegree tried;
  PerfWarmthDegree kept;
  void *pages[PERF_MAX_WARM_EVENTS]; /* (owned) (nullable) */
} PerfWarmth;

/* An event list as published to the query threads. A change of the list, or
 * switching off, retires the set; queries that began with it keep it. */
typedef struct
{
  /* Immutable. */
  PerfEventList *list; /* (owned) */
  guint n_events;
  guint64 serial;       /* unique in the process, never 0 */
  guint64 all;          /* a bit for each event */
  guint64 machine_wide; /* those of the machine-wide events */
  guint64 duration;     /* that of duration-time */
  gpointer sink;        /* (owned) where results go; opaque to counting */
  GDestroyNotify sink_unref;
  gboolean quiet;      /* opened only to see what works, so nothing is logged */
  gboolean user_reads; /* PERFQ_USER_READS has not switched them off */

  PerfPlan *plan;                                   /* (owned) what opening the events has taught */
  PerfMachine *machine;                             /* (owned) (nullable) */
  guint generation;                                 /* the process that made it */
  _Atomic (PerfEventInfo *) infos[PERF_MAX_EVENTS]; /* (owned) (nullable) made when asked for */
  _Atomic guint64 digest; /* names its content to other processes; 0 until one needs it */
  atomic_bool tried;      /* some thread has opened it */
  atomic_bool has_news;   /* of its outcomes, for the bus to clear */
  atomic_bool retired;
  PerfTickets tickets;
  PerfWarmth warmth;
  atomic_uint ref_count; /* ThreadSanitizer cannot see into GLib's */
} PerfEventSet;

/* Takes @list, and one reference to @sink. */
PerfEventSet *perf_event_set_new (PerfEventList *list, gpointer sink, GDestroyNotify sink_unref);
PerfEventSet *perf_event_set_ref (PerfEventSet *self);
void perf_event_set_unref (PerfEventSet *self);

PerfEventInfo *perf_event_set_get_info (PerfEventSet *self, guint index);

/* A copy of the set's list. */
PerfEventList *perf_event_set_dup_list (const PerfEventSet *self);
/* The index of the event with exactly this name, or -1. */
int perf_event_set_find (const PerfEventSet *self, const char *name);

/* What the thread that last opened the set found: COUNTED if the event works,
 * NOT_COUNTED before any thread has tried. Takes the global lock.
 * @cause: (out) (nullable) */
PerfEventStatus
perf_event_set_get_state (PerfEventSet *self, guint index, PerfEventFlags *flags, PerfCause *cause);

/* Why a value of this event has @status or @flags: a static string, or NULL. */
PerfCause perf_event_set_explain (PerfEventSet *self,
                                  guint index,
                                  PerfEventStatus status,
                                  PerfEventFlags flags);

PerfEventFlags perf_event_set_get_flags (PerfEventSet *self, const PerfTally *tally, guint index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfEventSet, perf_event_set_unref)
