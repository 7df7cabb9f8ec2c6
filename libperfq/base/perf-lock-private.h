/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

/* 1 in a new process, and one more in each forked child. */
extern guint perf_fork_generation;

/* A lock for a few instructions' work, never for a call that can wait. It
 * holds its owner's fork generation, so a child takes over one that a thread
 * of its parent held; what the lock guards may then be half changed. */
typedef atomic_uint PerfLock;

void perf_lock_wait (PerfLock *lock);

static inline gboolean
perf_try_lock (PerfLock *lock)
{
  return atomic_exchange_explicit (lock, perf_fork_generation, memory_order_acquire) !=
         perf_fork_generation;
}

static inline void
perf_lock (PerfLock *lock)
{
  if (G_UNLIKELY (!perf_try_lock (lock)))
    perf_lock_wait (lock);
}

static inline void
perf_unlock (PerfLock *lock)
{
  atomic_store_explicit (lock, 0, memory_order_release);
}

/* For exit, which a signal handler may call on a thread that has @mutex already.
 * FALSE once that monotonic time has come. */
gboolean perf_mutex_lock_by (pthread_mutex_t *mutex, gint64 deadline);

/* Guards the library's rarely changed state. It is held across fork, so a
 * child finds that state whole. Not recursive; nothing is logged under it. */
void perf_global_lock (void);
void perf_global_unlock (void);

/* Puts off pthread_cancel() over calls that would act on it, and so leave the
 * library's state half changed. These nest. */
void perf_cancel_block (void);
void perf_cancel_unblock (void);

/* Puts off cancelling too, and keeps fork waiting while this thread has descriptors
 * that a child would not know to close. Any number of threads may hold it, before
 * the global lock. It does not nest. */
void perf_fork_block (void);
void perf_fork_unblock (void);

/* Has @func called in each forked child, once the locks above are free. */
void perf_fork_add_child_func (void (*func) (void));
