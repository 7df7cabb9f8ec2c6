/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-kernel-private.h"
#include "counting/perf-plan-private.h"

/* The words of a group's reading, as the kernel writes them. */
enum
{
  PERF_READING_N_MEMBERS,
  PERF_READING_ENABLED,
  PERF_READING_RUNNING,
  PERF_READING_VALUES,
};

typedef struct
{
  int fd;     /* (owned) */
  guint64 id; /* the kernel's, by which we know that the descriptor is still ours */
  struct perf_event_mmap_page *page; /* (owned) (nullable) */
  guint n_pages;
} PerfMember;

/* Events that the kernel runs together and reports in one read. */
typedef struct
{
  PerfMember *members; /* (owned) the leader first */
  guint n_members;
  guint64 events;     /* those of the set that depend on this group */
  guint64 sees_reads; /* a bit for each member that counts our own read calls */
  gboolean pinned;    /* set before the first member, to go before groups that take turns */
  gboolean lost;      /* the host closed the leader; never read it again */
  guint64 *reading;   /* in the meter's slots */
  /* Set before the first member. The kernel gives one value in half the time of a group's. */
  gboolean leader_reads_alone;

  gboolean has_slots;       /* Intel's, whose shares only a read() resets */
  guint32 pmu;              /* its encodings' */
  guint64 reviewed_running; /* its time running at the meter's last review */

  /* For user-space reads. */
  gboolean hybrid;    /* the thread may run on a core that lacks these counters */
  gboolean mapped;    /* every member has its page */
  gboolean has_timer; /* the pages say how to tell the time */
  gboolean waiting;   /* the last read() found that it had not run since the reading before */
  guint32 lock;       /* the leader's, before that read() */
  guint64 read_at;    /* without the timer: the monotonic time of the reading */
} PerfGroup;

/* A group that slots leads has one more word after its values: the count of slots when the shares
 * were last known to be reset. */
static inline guint
perf_group_get_n_words (const PerfGroup *self)
{
  return PERF_READING_VALUES + self->n_members + self->has_slots;
}

/* What counting itself has read on this thread, which no query is charged for. */
typedef struct
{
  guint64 calls;
  guint64 bytes;
} PerfOwnReads;

extern _Thread_local PerfOwnReads perf_own_reads __attribute__ ((tls_model ("initial-exec")));

/* Opens one encoding of @event as the group's next member, for user mode alone
 * if that is all that is allowed, and says in @outcome how it went. The first
 * member is a disabled leader. @sampled: each count writes 8 bytes to a ring. */
gboolean perf_group_add (PerfGroup *self,
                         const PerfEvent *event,
                         const PerfEncoding *encoding,
                         gboolean sampled,
                         PerfOutcome *outcome);
void perf_group_remove_last (PerfGroup *self);

/* Whether the PMU takes the group as it stands. It is left disabled.
 * @dead: (inout): a bit for each member that must count; then, for each of those that does not. */
gboolean perf_group_try (PerfGroup *self, guint64 *dead);

/* A sibling that joins a running leader counts nothing until the next context
 * switch, so the group is enabled only once it is whole. */
gboolean perf_group_enable (PerfGroup *self);

/* Asks the kernel for a reading, of PERF_READING_VALUES + n_members words. */
gboolean perf_group_read_into (PerfGroup *self, guint64 *reading);
/* Renews only its times and its first value, in a group whose leader reads alone. FALSE also if it
 * has stood still since self->reading. */
gboolean perf_group_read_leader (PerfGroup *self, guint64 *reading);
/* Renews self->reading. FALSE also if the group has stood still since the last. */
gboolean perf_group_read (PerfGroup *self);

/* @inherited: in a forked child, which has none of the mappings. */
void perf_group_close (PerfGroup *self, gboolean inherited);

/* Software events that have nothing to count in user mode. */
gboolean perf_event_is_scheduling (const PerfEvent *event);
gboolean perf_event_is_clock (const PerfEvent *event);
gboolean perf_event_is_fault (const PerfEvent *event);
