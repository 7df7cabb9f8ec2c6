/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "base/perf-memory-private.h"
#include "bus/perf-descriptor-private.h"
#include "bus/perf-encoder-private.h"
#include "bus/perf-note-private.h"
#include "perfq-trail.h"
#include <linux/futex.h>
#include <pthread.h>

/* The memory that an application's processes share. Connecting maps it, and every fork inherits it.
 *
 * Any process may be stopped or killed at any instruction. So each lock here is robust and is only
 * ever tried, and each change is published by one store. What is read from here is copied and then
 * checked, since a stray write in one process must not crash the others. */

/* More than the threads of one process write to at once, and large enough for any result. */
#define PERF_N_SHARDS 32
#define PERF_RING_BYTES ((guint32) 512 * 1024)
#define PERF_MAX_PROCESSES 8192
/* A list has 4,096 bytes as typed, but its names may be spelt longer. */
#define PERF_MAX_SHARED_LIST_BYTES 8192
#define PERF_MAX_FAILURE_BYTES 512

/* Two cache lines, which x86 fetches together. */
#define PERF_OWN_LINES _Alignas(128)
/* Then come the trails, and then the annex. */
#define PERF_AREA_FIXED_BYTES PERFQ_TRAILS_OFFSET

/* A place in a ring: the results before it in the high half, and the bytes in the low. Both wrap.
 */
typedef guint64 PerfPlace;

/* One ring of batch records. An EVENTS record begins each stretch that can be read by itself. */
typedef struct
{
  PERF_OWN_LINES pthread_mutex_t lock; /* among writers */
  _Atomic PerfPlace head;              /* after the last whole result */
  atomic_uint restart;                 /* where the last stretch begins */
  guint32 backed;                      /* a bit for each part of the ring that has memory */
  PerfEncoder encoder;
  PERF_OWN_LINES atomic_uint tail; /* the relay needs nothing before this */
  atomic_uint turn;                /* the lowest is taken first */
} PerfShard;

/* How far the relay has come. */
typedef struct
{
  _Atomic PerfPlace taken[PERF_N_SHARDS];
  guint32 tails[PERF_N_SHARDS];
  _Atomic guint64 n_delivered;
  _Atomic guint64 n_lost;
  guint32 n_in_batch; /* the results of the batch that leads here */
  guint32 n_spoilt;   /* and those that it passed over as unreadable */
} PerfLedger;

typedef struct
{
  gboolean enabled;
  guint sample_every;
  guint n_orders;        /* how often the operator has changed any */
  guint list_generation; /* rises when the list is to be opened anew */
  char list[PERF_MAX_SHARED_LIST_BYTES];
} PerfSharedSettings;

/* A living process: its main thread holds the lock, which the kernel marks at exit and at exec. */
typedef struct
{
  _Alignas(64) pthread_mutex_t lock;
  atomic_bool ready; /* the lock has been set up */
  atomic_int pid;    /* 0 if it is in another pid namespace; negative once it has left */
  atomic_uint n_joins;
} PerfSlot;

/* The part of the area that always has memory. */
typedef struct
{
  /* For a guest, which may have another build of the library. */
  guint64 layout;
  guint64 pid_namespace; /* the founder's */

  /* Every query reads these, and they seldom change. */
  atomic_uint generation;     /* of the settings; its lowest bit says which copy holds them */
  atomic_uint nap;            /* not 0 while the relay will not look for results unasked */
  pthread_mutex_t relay_lock; /* held by the relay for as long as it runs */

  /* For waking the relay. */
  PERF_OWN_LINES atomic_uint n_knocks;
  _Atomic guint64 bell; /* the abstract name of its socket, or 0 */
  atomic_bool deaf;     /* some process could not reach that */

  /* For replacing it. */
  _Atomic guint64 claim; /* the slot and the pid of a process that is starting one */
  atomic_bool leaving;   /* its process is exiting */

  /* Tickets of syncs, which rise and wrap. */
  atomic_uint sync_requested;
  atomic_uint sync_answered;
  atomic_uint sync_succeeded;
  atomic_int failure_code;
  atomic_char failure[PERF_MAX_FAILURE_BYTES];

  atomic_uint n_slots;
  atomic_uint next_shard;
  atomic_uint next_turn;
  _Atomic guint64 n_refused; /* results that found no room */

  /* The relay's own, kept here for the next relay. */
  PERF_OWN_LINES guint64 instance; /* random; tells perfqd that a new connection is an old friend */
  guint64 root_generation;
  _Atomic guint64 n_dropped_told;
  atomic_uint ledger_state;
  PerfLedger ledgers[2];
  atomic_bool has_first;

  PerfShard shards[PERF_N_SHARDS];

  pthread_mutex_t settings_lock; /* among writers */
  PerfSharedSettings settings[2];
  PerfSharedSettings first; /* what Reset restores */

  pthread_mutex_t notes_lock;
  atomic_uint notes_version;
  guint notes_list_generation;
  guint n_notes;
} PerfArea;

/* The rest, which gets its memory as it is needed. */
typedef struct
{
  guint8 rings[PERF_N_SHARDS][PERF_RING_BYTES];
  PerfSlot slots[PERF_MAX_PROCESSES];
  PerfNote notes[PERF_MAX_EVENTS];
} PerfAnnex;

G_STATIC_ASSERT (sizeof (PerfArea) <= PERF_AREA_FIXED_BYTES);

static inline PerfqTrails *
perf_area_get_trails (PerfArea *self)
{
  return (PerfqTrails *) ((char *) self + PERF_AREA_FIXED_BYTES);
}

static inline PerfAnnex *
perf_area_get_annex (PerfArea *self)
{
  return (PerfAnnex *) (perf_area_get_trails (self) + 1);
}

/* Maps a new area, in the place of @vacated unless that is NULL. Fails with errno.
 * @file: (out): its memfd, for a profiler, if the process can spare one */
PerfArea *perf_area_new (PerfArea *vacated, const char *app, PerfDescriptor *file);
/* Maps the area in @fd, which another process has made. NULL unless it is of this version. */
PerfArea *perf_area_join (PerfArea *vacated, int fd);
/* Whether this process's pid means the same to the one that made the area. */
gboolean perf_area_shares_pids (PerfArea *self);
/* Leaves the area to the other processes. Threads that look at its first fields or write their
 * trails take no lock, so they may still be doing so, and find zeros. */
void perf_area_vacate (PerfArea *self);
void perf_area_free (PerfArea *self);

/* Whether mapping @size bytes would leave some address space and mappings. We must not take the
 * last, since GLib aborts when an allocation fails. Fails with errno. */
gboolean perf_has_room_for (gsize size);

/* Why the last sync that failed did. */
void perf_area_set_failure (PerfArea *self, GIOErrorEnum code, const char *text);
GError *perf_area_dup_failure (PerfArea *self);

void perf_robust_init (pthread_mutex_t *lock);
/* @orphaned: (out) (optional): whether its last holder died */
gboolean perf_robust_try (pthread_mutex_t *lock, gboolean *orphaned);

static inline const atomic_uint *
perf_robust_get_word (const pthread_mutex_t *lock)
{
  return (const atomic_uint *) &lock->__data.__lock;
}

static inline gboolean
perf_robust_is_held (const pthread_mutex_t *lock)
{
  return (*perf_robust_get_word (lock) & FUTEX_TID_MASK) != 0;
}

/* Returns once @word is not @value, at that monotonic time unless it is -1, or for no reason. */
void perf_futex_wait (atomic_uint *word, guint value, gint64 until);
void perf_futex_wake (atomic_uint *word);

static inline gboolean
perf_ticket_is_reached (guint now, guint ticket)
{
  return (gint32) (now - ticket) >= 0;
}
