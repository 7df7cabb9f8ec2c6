/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-sampler.h"
#include "ctl-trails.h"

/* The processes and threads that a profile follows. One thread uses it at a time. */

typedef struct
{
  int pid;
  int inner_pid; /* in its own namespace */
  CtlTrails *trails;
  CtlLayout *layout; /* (owned) */
  guint64 layout_time;
  guint64 birth_time; /* when we found it */
  guint n_threads;
  gboolean is_stranger; /* it has given up the area, so its samples are not the application's */
} CtlProcess;

typedef struct
{
  CtlProcess *process; /* (owned) a GRcBox */
  int tid;
  int inner_tid;
  CtlSampler *sampler; /* (owned) (nullable) */
} CtlThread;

typedef struct
{
  const CtlSampling *sampling;
  gboolean follows_all; /* descendants count even if they do not map the area */
  int epoll_fd;         /* (owned) has each sampler, with its CtlThread */

  GHashTable *processes; /* (owned) by pid */
  GHashTable *threads;   /* (owned) by tid */
  guint n_expected;      /* threads, to share the memory that may be locked among */
  gint64 lockable;       /* what is left of that */

  guint n_sampled;     /* threads so far */
  GHashTable *refused; /* (owned) the ids of threads and processes that cannot be sampled */
  int refusal;         /* the last one's errno */

  GMutex lock;
  GHashTable *admitted; /* (owned) under @lock: every pid so far */
} CtlTargets;

void ctl_targets_init (CtlTargets *self, const CtlSampling *sampling);
void ctl_targets_clear (CtlTargets *self);

/* With its threads and descendants, unless it does not map the area of @trails.
 * @parent: (nullable): the one that the kernel says has just forked it */
void ctl_targets_add_process (CtlTargets *self, int pid, CtlTrails *trails, CtlProcess *parent);
void ctl_targets_add_thread (CtlTargets *self, CtlProcess *process, int tid);
void ctl_targets_remove_thread (CtlTargets *self, CtlThread *thread);
void ctl_targets_refuse (CtlTargets *self, int id, int failure);

/* For any thread. */
gboolean ctl_targets_have_had (CtlTargets *self, int pid);

/* Finds what has come unannounced. Returns the CtlThreads that are to be removed. */
GPtrArray *ctl_targets_rescan (CtlTargets *self);

/* (nullable) By the numbers of its own namespace. */
CtlThread *ctl_targets_find_thread (CtlTargets *self, const CtlTrails *trails, int pid, int tid);

void ctl_targets_read_layout (CtlTargets *self, CtlProcess *process);
