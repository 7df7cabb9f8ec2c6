/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-targets.h"

/* The thread that takes samples and looks up their queries. It does nothing slow, since a trail's
 * ring soon comes round; unwinding is another's work. */
typedef struct
{
  CtlTargets targets; /* the thread's own while it runs */
  GPtrArray *areas;   /* (owned) of CtlTrails */
  guint64 n_lost;
  atomic_bool is_alone; /* all its processes have ended */

  /* private */
  GAsyncQueue *samples; /* (owned) */
  atomic_size_t waiting_bytes;
  GThread *thread; /* (owned) (nullable) */
  int stop_fd;     /* (owned) */
  guint64 rescan_time;
  guint64 paused_ns; /* of threads that ran while their clocks waited for us */
} CtlCollector;

void ctl_collector_init (CtlCollector *self, const CtlSampling *sampling);
void ctl_collector_clear (CtlCollector *self);

void ctl_collector_start (CtlCollector *self);
/* Returns when the last samples can be taken, and the host is left alone. */
void ctl_collector_stop (CtlCollector *self);

/* For one other thread. */
guint ctl_collector_count_samples (CtlCollector *self);
CtlSample *ctl_collector_take_sample (CtlCollector *self);
