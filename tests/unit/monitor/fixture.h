/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-store.h"
#include "monitor-sums.h"

#define NOW 1000000000

/* A result of one event. What is left out is zero, or else as noted. */
typedef struct
{
  const char *name;  /* "q" */
  const char *event; /* "page-faults" */
  const char *label; /* the value of the label "user"; none */
  guint32 pid;       /* 1. The application is "appPID", at "/appPID". */
  guint64 id;        /* the next from 1,000,000 */
  guint64 parent_id;
  guint64 wall_ns;
  guint64 total;
  guint64 in_children; /* the part of the total that is not its own */
  PerfEventStatus status;
  PerfEventFlags flags;
  guint n_threads; /* 1. Thread N counted N. */
  guint32 second;  /* after NOW */
} Query;

/* Each finishes after those before it. */
void add_query (MonitorStore *store, Query query, guint n_times);

#define ADD(store, ...) add_query (store, (Query){ __VA_ARGS__ }, 1)

MonitorMetric *get_event (MonitorStore *store, const char *name);
MonitorRecord *get_latest (MonitorStore *store);

/* Of the queries named "q". */
const MonitorSeries *get_series (MonitorStore *store, const MonitorMetric *metric);

/* Every recent record, summed as the log would. */
MonitorSums *sum_records (MonitorStore *store);
