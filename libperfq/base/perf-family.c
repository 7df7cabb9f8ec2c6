/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/perf-family-private.h"

#include "base/perf-hash-private.h"
#include "base/perf-lock-private.h"
#include <sys/mman.h>
#include <unistd.h>

#define N_SAID 509
#define PID_BITS 22
#define PID_MASK ((1 << PID_BITS) - 1)

typedef struct
{
  _Atomic guint64 next_number;
  _Atomic guint64 said[N_SAID]; /* a message's hash, with the pid of its sayer in the low bits */
} Family;

static Family alone;
static Family *family = &alone; /* guarded by @family_lock; never unmapped */
static PerfLock family_lock;

gboolean
perf_family_found (void)
{
  Family *shared =
      mmap (NULL, sizeof (Family), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

  if (shared == MAP_FAILED)
    return FALSE;

  perf_lock (&family_lock);
  if (family == &alone)
    {
      shared->next_number = alone.next_number;
      family = g_steal_pointer (&shared);
    }
  perf_unlock (&family_lock);

  if (shared != NULL)
    munmap (shared, sizeof (Family));
  return TRUE;
}

guint64
perf_family_take_number (void)
{
  guint64 number;

  perf_lock (&family_lock);
  number = family->next_number++;
  perf_unlock (&family_lock);
  return number;
}

/* Two messages that share a place push each other out, and are only said more often for it. */
gboolean
perf_family_is_news (const char *text)
{
  guint64 hash = perf_hash_bytes (0, text, strlen (text));
  guint64 mine = hash << PID_BITS | (getpid () & PID_MASK);
  _Atomic guint64 *place;
  guint64 last;

  perf_lock (&family_lock);
  place = &family->said[hash % N_SAID];
  perf_unlock (&family_lock);

  last = *place;
  while (last >> PID_BITS != mine >> PID_BITS)
    if (atomic_compare_exchange_weak (place, &last, mine))
      return TRUE;
  return last == mine;
}
