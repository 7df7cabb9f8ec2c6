/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-clock-private.h"
#include "counting/perf-group-private.h"
#include "counting/perf-usage-private.h"

/* The slots of a meter that are not a group's reading or a field. */
enum
{
  PERF_SLOT_CLOCK, /* the thread's time on a CPU */
  PERF_SLOT_RING,  /* the samples written to the software group's ring */
  PERF_N_FIXED_SLOTS
};

/* A meter's slots at the start of an interval. */
typedef struct
{
  guint64 meter_id; /* a baseline means nothing to any other descriptors */
  guint64 time;
  guint64 run;
  guint64 failed;
  guint64 *slots; /* (owned) */
  guint capacity;
} PerfMark;

/* One encoding of an event that can share a PMU. */
typedef struct
{
  guint event;
  guint group;
  guint member;
  int weight;
  gboolean has_times;     /* the first of the event's parts in its group */
  guint64 reviewed_count; /* at the meter's last review */
} PerfPart;

/* When getrusage is called. */
typedef enum
{
  PERF_USAGE_NEVER,
  PERF_USAGE_AFTER_SWITCH, /* only switches are wanted, and the page shows when one came */
  PERF_USAGE_AS_CLOCK,     /* always, and it also tells whether the clock must be read */
  PERF_USAGE_ALWAYS,
} PerfUsageMode;

/* Everything that one thread reads for one event set. The counters run all the
 * time; an interval's counts are the difference of two sets of slots. Only its
 * thread touches it, except to close it while that thread is not using it. */
typedef struct
{
  /* The software group's page, and what it said before the last real read. If it
   * still says so, the thread has neither faulted nor left its CPU since. */
  const volatile struct perf_event_mmap_page *page; /* (nullable) */
  guint32 lock;
  guint64 head;
  guint64 head_mask;   /* 0 when the ring alone gives the fault count */
  guint64 fresh_until; /* when a real read is due all the same */
  PerfClock clock;
  guint64 clock_offset; /* from the monotonic clock to the time on a CPU, at its least */

  guint64 *slots; /* (owned) running totals, as of the last sample */
  guint n_slots;
  guint64 time;   /* of the last sample */
  guint64 run;    /* changes whenever the thread may have been off its CPU */
  guint64 failed; /* events whose source failed at the last sample */
  gboolean has_outer;
  gboolean has_hardware;

  PerfMarks marks; /* what every interval has */
  guint64 plain;   /* events that are one slot's difference */
  guint64 clocks;  /* events that are the time on a CPU */
  guint16 slot_of[PERF_MAX_EVENTS];
  GArray *parts; /* (owned) PerfPart, by event */

  PerfGroup software;           /* has no members if none of them opened */
  gboolean leader_shows_switch; /* a switch changes the value of none of its other members */
  GArray *groups; /* (owned) PerfGroup: the others, those of core PMUs from first_hardware on */
  guint first_hardware;

  PerfUsageMode usage_mode;
  gboolean hides_switches; /* this kernel's getrusage does not count them */
  guint usage_fields;
  guint64 usage_events;
  guint64 usage_seen; /* the page's lock, or the number of switches, at the last call */
  guint64 *fields;    /* in the slots */
  PerfProcFile files[PERF_N_PROC_FILES];

  guint64 id;
  uid_t opened_by;
  guint n_descriptors;
  guint64 retry_at; /* when opening anew might go better, or 0 */
  gboolean broken;  /* a source that had opened has failed */

  /* Of the software group's real reads, by the monotonic clock. */
  guint64 read_at;       /* when the last began */
  guint64 ran_until;     /* the group was not stopped before this */
  guint64 quickest_read; /* what one takes when nothing delays it */
  guint64 clock_doubt;   /* how long the last was interrupted */

  guint64 never_zero;  /* events that count the library's own work between two readings */
  guint64 reviewed_at; /* the time enabled of the first core group at the last review */
} PerfMeter;

/* Opens what it can of @set for the calling thread; never fails. The caller
 * holds perf_fork_block() and later calls perf_report_flush(). */
PerfMeter *perf_meter_open (PerfEventSet *set);
/* @inherited: in a forked child. */
void perf_meter_close (PerfMeter *self, gboolean inherited);

static inline PerfGroup *
perf_meter_get_group (const PerfMeter *self, guint index)
{
  return &g_array_index (self->groups, PerfGroup, index);
}

/* The time on a CPU between reviews. Each group of a long list has had several turns by then. */
#define PERF_REVIEW_NS 200000000

/* Asks to be opened anew if a group of core events has stopped getting turns, or counting. */
void perf_meter_review (PerfMeter *self);

/* Whether the software group's page shows every change to what the meter counts. */
static inline gboolean
perf_meter_can_peek (const PerfMeter *self)
{
  return self->page != NULL && !self->has_outer && !self->has_hardware && !self->broken;
}

/* Gives the time, and whether the thread has done nothing since the last sample but spend it on a
 * CPU. @self: (nullable): one that can peek */
static inline gboolean
perf_meter_peek (const PerfMeter *self, guint64 *now)
{
  guint64 head;

  if (G_UNLIKELY (self == NULL))
    return FALSE;

  *now = perf_clock_read (&self->clock);
  head = self->page->data_head;
  return self->page->lock == self->lock && *now < self->fresh_until &&
         head == self->slots[PERF_SLOT_RING] * sizeof (struct perf_event_header) &&
         ((head ^ self->head) & self->head_mask) == 0;
}

/* Begins an interval. */
void perf_meter_start (PerfMeter *self, PerfMark *mark);
/* Begins one at a time that perf_meter_peek() gave, with no sample since. */
void perf_meter_start_at (PerfMeter *self, PerfMark *mark, guint64 time);
/* Ends the interval that began at @mark. */
void perf_meter_stop (PerfMeter *self, const PerfMark *mark);
/* Adds that interval's counts of the events in @mask to @tally. */
void
perf_meter_charge (const PerfMeter *self, const PerfMark *mark, guint64 mask, PerfTally *tally);
/* Its work for the events that have parts. */
void perf_meter_charge_parts (const PerfMeter *self,
                              const PerfMark *mark,
                              guint64 mask,
                              PerfTally *tally);

/* The rest is for the meter's own files. */

/* Under a tracer no read is ever quick. */
#define PERF_MAX_READ_ATTEMPTS 3
/* A sample with an empty sample_type is its header alone. */
#define PERF_SAMPLE_BYTES sizeof (struct perf_event_header)

static inline void
perf_meter_note_outcome (PerfMeter *self, guint64 events, gboolean worked)
{
  if (G_LIKELY (worked))
    self->failed &= ~events;
  else
    {
      self->failed |= events;
      self->broken = TRUE;
    }
}

/* The events that are wrong if the software group has stopped. */
static inline guint64
perf_meter_get_page_events (const PerfMeter *self)
{
  if (self->usage_mode == PERF_USAGE_AFTER_SWITCH)
    return self->software.events | self->usage_events;
  return self->software.events;
}

/* An extended reading of the clock can be a little ahead of the next real one. */
static inline void
perf_meter_advance_time (PerfMeter *self, guint64 time)
{
  self->time = MAX (self->time, time);
}

static inline void
perf_meter_read_usage (PerfMeter *self)
{
  perf_meter_note_outcome (self, self->usage_events,
                           perf_usage_read (self->fields, self->usage_fields));
}

/* Brings the software events and the clock up to date with system calls, for an interval that is
 * @starting or else ending. */
void perf_meter_read_software (PerfMeter *self, gboolean starting);
