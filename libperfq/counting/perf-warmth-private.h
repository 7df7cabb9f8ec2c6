/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-event-set-private.h"

/* For the first event of a kind on the machine, and for the last, the kernel patches its own code
 * and interrupts every CPU, which can take milliseconds. Threads come and go, so a set keeps events
 * of its own until it is retired. They never count. */

/* Keeps one on the calling thread, unless this process has some. */
void perf_warmth_keep (PerfEventSet *set);
/* The same ahead of the set's first query, so that whoever switches counting on waits instead. */
void perf_warmth_prepare (PerfEventSet *set);
/* Keeps the events in @mask instead, where they slow no thread's switches. It is tried once in a
 * process, and says whether that worked. */
gboolean perf_warmth_keep_aside (PerfEventSet *set, guint64 mask);
void perf_warmth_release (PerfEventSet *set);
