/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>
#include <stdatomic.h>

/* The part of an application's area that says which query each thread is in. Each thread writes
 * its own *trail*. The relay reads them for "perfqctl ps", and a profiler maps them from the memfd.
 * Times are nanoseconds of the monotonic clock. A reader copies what it needs and then checks it.
 */

/* In the memfd; a multiple of any page size. */
#define PERFQ_TRAILS_OFFSET 65536
/* "perfqtr1". Any change of layout needs another. */
#define PERFQ_TRAILS_FORMAT G_GUINT64_CONSTANT (0x3172747166726570)

#define PERFQ_MAX_TRAILS 4096
#define PERFQ_TRAIL_NAME_BYTES 1024
#define PERFQ_NO_STEP G_MAXUINT64

/* From this time on, the thread was in that query; 0 is none. */
typedef struct
{
  _Atomic guint64 time;
  _Atomic guint64 id;
} PerfqStep;

typedef struct
{
  /* The last step, which is always kept. Its time is 0 while it changes. */
  _Alignas(64) PerfqStep last;

  /* While a profiler asks, step N is also at N modulo the length of the trail's ring. */
  _Atomic guint64 n_steps;
  _Atomic guint64 first_step; /* PERFQ_NO_STEP while none is recorded */

  /* Of the last query that the thread was in. */
  atomic_uint version; /* odd while the rest changes */
  guint32 name_length;
  guint64 named;         /* its id */
  _Atomic guint64 start; /* 0 while it is beginning */
  char name[PERFQ_TRAIL_NAME_BYTES];
} PerfqTrail;

/* Apart from the trail, so that a search through these does not slow the threads. */
typedef struct
{
  _Atomic guint64 process; /* the library's own word for it; 0 once the thread has ended */
  _Atomic guint64 since;   /* when it took the trail */
  atomic_int pid;          /* both in the thread's own pid namespace */
  atomic_int tid;
} PerfqTrailOwner;

/* The earliest threads are likely to be the busiest, and get the longest rings. */
#define PERFQ_N_LONG_RINGS 16
#define PERFQ_N_MIDDLE_RINGS 112
#define PERFQ_N_SHORT_RINGS 1024

/* Only the first fields, and what belongs to the first @n_trails, have memory. */
typedef struct
{
  guint64 format;
  _Atomic guint64 record_until; /* a profiler keeps this ahead of the clock */
  _Alignas(64) atomic_uint n_trails;
  atomic_bool ran_out; /* some thread has no trail */
  char app[256];

  PerfqTrailOwner owners[PERFQ_MAX_TRAILS];
  PerfqTrail trails[PERFQ_MAX_TRAILS];

  /* The rings begin a page of any size. _Alignas would claim as much of the mapping's address. */
  char padding[32384];
  PerfqStep long_rings[PERFQ_N_LONG_RINGS][16384];
  PerfqStep middle_rings[PERFQ_N_MIDDLE_RINGS][4096];
  PerfqStep short_rings[PERFQ_N_SHORT_RINGS][256];
} PerfqTrails;

G_STATIC_ASSERT (offsetof (PerfqTrails, long_rings) % 65536 == 0);
G_STATIC_ASSERT (sizeof (PerfqTrails) % 65536 == 0);

typedef struct
{
  PerfqStep *steps; /* (nullable) */
  guint length;     /* a power of two */
} PerfqRing;

#define PERFQ_RING(steps) ((PerfqRing){ steps, G_N_ELEMENTS (steps) })

static inline PerfqRing
perfq_trails_get_ring (PerfqTrails *self, guint index)
{
  if (index < PERFQ_N_LONG_RINGS)
    return PERFQ_RING (self->long_rings[index]);
  if ((index -= PERFQ_N_LONG_RINGS) < PERFQ_N_MIDDLE_RINGS)
    return PERFQ_RING (self->middle_rings[index]);
  if ((index -= PERFQ_N_MIDDLE_RINGS) < PERFQ_N_SHORT_RINGS)
    return PERFQ_RING (self->short_rings[index]);
  return (PerfqRing){ NULL, 0 };
}

static inline guint
perfq_trails_count (const PerfqTrails *self)
{
  guint n = self->n_trails;

  return MIN (n, PERFQ_MAX_TRAILS);
}

/* The name of query @id, which may not be UTF-8; NULL unless it is the one that the trail names.
 * @start: (out) (optional) */
static inline char *
perfq_trail_dup_name (const PerfqTrail *self, guint64 id, guint64 *start)
{
  guint version = self->version;
  guint32 length = *(const volatile guint32 *) &self->name_length;
  char *name;

  if (version % 2 != 0 || self->named != id)
    return NULL;
  name = g_strndup (self->name, MIN (length, sizeof self->name));
  if (start != NULL)
    *start = self->start;
  atomic_thread_fence (memory_order_acquire);
  if (self->version != version)
    g_clear_pointer (&name, g_free);
  return name;
}
