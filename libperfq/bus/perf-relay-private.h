/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-sender-private.h"

/* The one thread of an application that talks to perfqd. It keeps the application registered,
 * empties the queue, and passes the operator's settings on. */
typedef struct _PerfRelay PerfRelay;

/* Who the application is, and on which bus. */
typedef struct
{
  char name[PERF_MAX_NAME_BYTES + 1];
  PerfAddress address;
} PerfIdentity;

/* NULL for lack of memory. The arguments must stay until it is freed. */
PerfRelay *perf_relay_new (PerfArea *area,
                           PerfBell *bell,
                           PerfFollower *follower,
                           const PerfIdentity *identity,
                           int pid);
/* For one that is not running. */
void perf_relay_free (PerfRelay *self);
/* In a forked child, lets go of the parent's connection. */
void perf_relay_abandon (PerfRelay *self);

/* Runs it on a new thread, which ends at once if there is another relay. Fails with errno. */
gboolean perf_relay_start (PerfRelay *self);
/* Runs it on this thread, once there is no other, until it is stopped.
 * @signals: the thread's mask while it waits */
void perf_relay_run (PerfRelay *self, const sigset_t *signals);

/* Any thread may call the rest. */

/* Has it end once the results so far are delivered or cannot be, and at @deadline at the latest. */
void perf_relay_stop (PerfRelay *self, gint64 deadline);

typedef enum
{
  PERF_RELAY_STARTING,
  PERF_RELAY_RUNNING,
  PERF_RELAY_ENDED,
  PERF_RELAY_STARVED, /* its thread has ended, for lack of memory */
} PerfRelayPhase;

/* Waits until it has reached @phase or a later one, or until @deadline. Returns the one it is in.
 */
PerfRelayPhase perf_relay_await (PerfRelay *self, PerfRelayPhase phase, gint64 deadline);
