/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "work.h"

#define EIGHT_EVENTS                                                                               \
  "task-clock,cpu-clock,page-faults,minor-faults,major-faults,context-switches,cpu-migrations,"    \
  "cgroup-switches"

/* A way to count a query. Running counters make faults and switches dearer, so
 * each method has its own running only between @start and @stop. */
typedef struct
{
  void (*start) (void); /* (nullable) */
  /* Runs @n queries, each after work->before and around work->inside. */
  void (*run) (const Work *work, guint n);
  void (*stop) (void); /* (nullable) */
  gboolean forks;      /* between @start and @run */
} Method;

/* The loop of a method's @run, so that all have the same. */
#define RUN_QUERIES(work, n, begin, end)                                                           \
  for (guint i = 0; i < (n); i++)                                                                  \
    {                                                                                              \
      if ((work)->before != NULL)                                                                  \
        (work)->before ();                                                                         \
      begin;                                                                                       \
      if ((work)->inside != NULL)                                                                  \
        (work)->inside ();                                                                         \
      end;                                                                                         \
    }

void run_nothing (const Work *work, guint n);
extern const Method no_method;

extern const Method perfq_eight, perfq_default, perfq_unsampled, perfq_off, perfq_connected;
extern const Method perfq_inherited;         /* a child uses its parent's connection */
extern const Method perfq_default_unsampled; /* the counters run, but are never read */
extern const Method perfq_own_events;        /* the application adds five counts to each query */
extern const Method perfq_denied;            /* perf_event_open is refused */
extern const Method perfq_default_denied;
extern const Method perfq_one_in_100, perfq_one_in_1000; /* of the default list */
extern const Method perfq_idle; /* the counters run, but there are no queries */

/* Whether PAPI can count the eight events here. */
gboolean peers_init (void);
/* Keeps the events open on another thread. The kernel patches its own code for
 * the first and the last event of a kind, which takes milliseconds. */
void keep_kernel_warm (void);
extern const Method papi_read, papi_start_stop, papi_regions, raw_read, raw_open_close;
/* How pg_stat_kcache counts: getrusage before and after. */
extern const Method raw_getrusage;
/* The calls that stand in for perf: those two, and the thread's CPU clock. */
extern const Method raw_stand_ins;
/* The fewest events and calls that give the eight counts after each sleep. */
extern const Method raw_read_after_sleep;
/* What the kernel alone takes to show each fault in a ring. Nothing is read. */
extern const Method raw_sampled_faults;
