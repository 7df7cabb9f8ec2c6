/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/perf-lock-private.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A running owner is done within this many looks at the lock. */
#define MAX_SPINS 2000

/* Preferring the writer keeps a stream of new threads from starving fork. */
#define FORK_LOCK_INIT PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP

guint perf_fork_generation = 1;

static pthread_mutex_t global_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t fork_lock = FORK_LOCK_INIT;

static _Thread_local guint n_cancel_blocks;
static _Thread_local int cancel_state; /* the host's */

void
perf_lock_wait (PerfLock *lock)
{
  /* Sleeping, unlike yielding, lets an owner of lower priority run. */
  static const struct timespec nap = { .tv_nsec = 20000 };
  int error_number = errno;
  guint spins = 0;

  do
    {
      while (atomic_load_explicit (lock, memory_order_relaxed) == perf_fork_generation)
        if (++spins > MAX_SPINS)
          syscall (SYS_nanosleep, &nap, NULL);
    }
  while (!perf_try_lock (lock));
  errno = error_number;
}

/* ThreadSanitizer does not know pthread_mutex_clocklock(). */
gboolean
perf_mutex_lock_by (pthread_mutex_t *mutex, gint64 deadline)
{
  while (pthread_mutex_trylock (mutex) != 0)
    {
      if (g_get_monotonic_time () >= deadline)
        return FALSE;
      g_usleep (G_TIME_SPAN_MILLISECOND);
    }
  return TRUE;
}

void
perf_global_lock (void)
{
  pthread_mutex_lock (&global_lock);
}

void
perf_global_unlock (void)
{
  pthread_mutex_unlock (&global_lock);
}

void
perf_cancel_block (void)
{
  if (n_cancel_blocks++ == 0)
    pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, &cancel_state);
}

void
perf_cancel_unblock (void)
{
  if (--n_cancel_blocks == 0)
    pthread_setcancelstate (cancel_state, NULL);
}

void
perf_fork_block (void)
{
  perf_cancel_block ();
  pthread_rwlock_rdlock (&fork_lock);
}

void
perf_fork_unblock (void)
{
  pthread_rwlock_unlock (&fork_lock);
  perf_cancel_unblock ();
}

void
perf_fork_add_child_func (void (*func) (void))
{
  pthread_atfork (NULL, NULL, func);
}

static void
before_fork (void)
{
  pthread_rwlock_wrlock (&fork_lock);
  perf_global_lock ();
}

static void
after_fork_in_parent (void)
{
  perf_global_unlock ();
  pthread_rwlock_unlock (&fork_lock);
}

static void
after_fork_in_child (void)
{
  perf_fork_generation++;
  global_lock = (pthread_mutex_t) PTHREAD_MUTEX_INITIALIZER;
  fork_lock = (pthread_rwlock_t) FORK_LOCK_INIT;
}

/* Child handlers run in the order of registration, so this one comes first. */
__attribute__ ((constructor (101))) static void
watch_forks (void)
{
  pthread_atfork (before_fork, after_fork_in_parent, after_fork_in_child);
}
