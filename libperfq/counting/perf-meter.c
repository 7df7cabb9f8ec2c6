/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Intervals: the order in which the sources are read, and what lies between two readings. */

#include "counting/perf-meter-private.h"

#include "counting/perf-user-read-private.h"

/* An interval this long can afford a read to make sure that they ran to its end. */
#define LONG_INTERVAL_NS 100000
/* A stopped counter's page does not show a sleep either. After a pause as long as the kernel's
 * timer slack, which the shortest sleep takes, the thread can afford a read. */
#define LONG_PAUSE_NS 50000
/* Reading every source takes less, unless the thread loses its CPU. */
#define SLOW_EDGE_NS 50000

static inline void
sample_software (PerfMeter *self, gboolean starting)
{
  const volatile struct perf_event_mmap_page *page = self->page;

  if (G_LIKELY (page != NULL && page->lock == self->lock))
    {
      /* The clock first: only a look at the page after it shows that the thread
       * was on its CPU up to that time. */
      guint64 now = perf_clock_read (&self->clock);
      guint64 head = page->data_head;

      if (G_LIKELY (page->lock == self->lock && ((head ^ self->head) & self->head_mask) == 0 &&
                    now < self->fresh_until && (!starting || now < self->time + LONG_PAUSE_NS)))
        {
          perf_meter_advance_time (self, now);
          self->slots[PERF_SLOT_CLOCK] = self->time + self->clock_offset;
          self->slots[PERF_SLOT_RING] = head / PERF_SAMPLE_BYTES;
          return;
        }
    }
  perf_meter_read_software (self, starting);
}

static void
sample_groups (PerfMeter *self)
{
  for (guint i = 0; i < self->first_hardware; i++)
    if (!perf_group_read (perf_meter_get_group (self, i)))
      perf_meter_note_outcome (self, perf_meter_get_group (self, i)->events, FALSE);
}

static inline void
sample_hardware (PerfMeter *self, gboolean starting)
{
  guint64 failed = perf_user_read_groups (perf_meter_get_group (self, self->first_hardware),
                                          self->groups->len - self->first_hardware, starting);

  /* A hybrid event is in several groups, so one that works clears nothing. */
  if (G_UNLIKELY (failed != 0))
    perf_meter_note_outcome (self, failed, FALSE);
  else if (!starting &&
           G_UNLIKELY (
               perf_meter_get_group (self, self->first_hardware)->reading[PERF_READING_ENABLED] >
               self->reviewed_at + PERF_REVIEW_NS))
    perf_meter_review (self);
}

static void
sample_file (PerfMeter *self, PerfProcKind kind)
{
  if (self->files[kind].open)
    perf_meter_note_outcome (self, self->files[kind].events,
                             perf_proc_file_read (&self->files[kind], kind, self->fields));
}

static void
sample_files (PerfMeter *self)
{
  for (PerfProcKind kind = 0; kind < PERF_N_PROC_FILES; kind++)
    sample_file (self, kind);
}

/* A wait for a CPU between the files and the clock would pass for the interval's. */
G_GNUC_NO_INLINE static void
start_outer_sources (PerfMeter *self)
{
  gboolean counts_waits = self->files[PERF_PROC_SCHEDSTAT].open;

  for (guint attempt = 0; attempt < PERF_MAX_READ_ATTEMPTS; attempt++)
    {
      guint64 before = counts_waits ? perf_now () : 0;

      sample_files (self);
      if (self->usage_mode == PERF_USAGE_ALWAYS)
        perf_meter_read_usage (self);
      sample_groups (self);
      sample_software (self, TRUE);
      if (!counts_waits || self->time < before + SLOW_EDGE_NS)
        break;
    }
}

/* Whether the thread is known to have kept its CPU since the last sample. */
static gboolean
has_kept_cpu (const PerfMeter *self)
{
  guint64 fields[PERF_N_FIELDS];

  if (self->page != NULL)
    return self->page->lock == self->lock;
  return self->usage_mode == PERF_USAGE_AS_CLOCK && !self->hides_switches &&
         perf_usage_read (fields, PERF_FIELDS_SWITCHES) &&
         fields[PERF_FIELD_SWITCHES] == self->usage_seen;
}

/* The file was read some time after the interval's end. If that was long, the thread may have
 * waited for a CPU in between, which is no part of the interval. */
G_GNUC_NO_INLINE static void
leave_out_late_wait (PerfMeter *self, const PerfMark *mark)
{
  guint64 *delay = &self->fields[PERF_FIELD_RUN_DELAY];
  guint64 before = self->time;
  guint64 after = perf_now ();

  if (after <= before + SLOW_EDGE_NS || has_kept_cpu (self))
    return;
  for (guint attempt = 0; attempt < PERF_MAX_READ_ATTEMPTS && after > before + SLOW_EDGE_NS;
       attempt++)
    {
      before = after;
      sample_file (self, PERF_PROC_SCHEDSTAT);
      after = perf_now ();
    }
  if (mark->meter_id == self->id)
    *delay -= MIN (before - self->time, *delay - mark->slots[delay - self->slots]);
}

/* The calls that end an interval go deeper than those that began it, and a new
 * page of stack for them would be charged to the query. */
G_GNUC_NO_INLINE __attribute__ ((no_stack_protector, no_sanitize ("address"))) static void
touch_stack (void)
{
  volatile char stack[2048];

  stack[0] = 0;
  (void) stack;
}

static inline void
take_mark (const PerfMeter *self, PerfMark *mark)
{
  mark->time = self->time;
  mark->run = self->run;
  mark->failed = self->failed;
  memcpy (mark->slots, self->slots, self->n_slots * sizeof (guint64));
}

/* The sources are nested, dearest outermost, so that each sees as little as it
 * can of reading the others. */
void
perf_meter_start (PerfMeter *self, PerfMark *mark)
{
  if (G_UNLIKELY (mark->capacity < self->n_slots))
    {
      mark->capacity = self->n_slots;
      mark->slots = g_renew (guint64, mark->slots, mark->capacity);
      memset (mark->slots, 0, mark->capacity * sizeof (guint64));
    }
  mark->meter_id = self->id;
  touch_stack ();

  if (G_UNLIKELY (self->has_outer))
    start_outer_sources (self);
  else
    sample_software (self, TRUE);
  if (self->has_hardware)
    sample_hardware (self, TRUE);

  take_mark (self, mark);
}

void
perf_meter_start_at (PerfMeter *self, PerfMark *mark, guint64 time)
{
  self->time = MAX (self->time, time);
  self->slots[PERF_SLOT_CLOCK] = self->time + self->clock_offset;
  take_mark (self, mark);
}

/* Counters that were stopped part of the way have advanced, as running ones
 * have. Only one more read tells them apart. */
G_GNUC_NO_INLINE static void
check_still_running (PerfMeter *self)
{
  guint64 reading[PERF_READING_VALUES + PERF_MAX_EVENTS];
  guint64 events = perf_meter_get_page_events (self);
  PerfGroup *witness = self->software.n_members > 0 ? &self->software : NULL;
  guint64 ran = 0;

  if (witness != NULL && self->time < self->ran_until + LONG_INTERVAL_NS &&
      (self->failed & events) == 0)
    return;
  for (guint i = 0; i < self->groups->len; i++)
    {
      PerfGroup *group = perf_meter_get_group (self, i);

      /* One that is on the PMU is proof enough. */
      if (group->mapped && group->members[0].page->index != 0)
        return;
      events |= group->events;
      witness = witness != NULL ? witness : group;
    }
  if (witness == NULL)
    return;
  if (perf_group_read_into (witness, reading))
    ran = reading[PERF_READING_ENABLED] - witness->reading[PERF_READING_ENABLED];
  /* The thread has kept its CPU from the software group's last read to the interval's end. */
  if (ran == 0 ||
      (witness == &self->software && self->read_at + ran + LONG_INTERVAL_NS < self->time))
    perf_meter_note_outcome (self, events, FALSE);
}

void
perf_meter_stop (PerfMeter *self, const PerfMark *mark)
{
  if (self->has_hardware)
    sample_hardware (self, FALSE);
  sample_software (self, FALSE);
  if (G_UNLIKELY (self->has_outer))
    {
      sample_groups (self);
      if (self->usage_mode == PERF_USAGE_ALWAYS)
        perf_meter_read_usage (self);
      sample_files (self);
      if (self->files[PERF_PROC_SCHEDSTAT].open)
        leave_out_late_wait (self, mark);
    }
  if (G_UNLIKELY (self->time - mark->time > LONG_INTERVAL_NS))
    check_still_running (self);
}

void
perf_meter_charge (const PerfMeter *self, const PerfMark *mark, guint64 mask, PerfTally *tally)
{
  guint64 failed = mark->meter_id == self->id ? mark->failed | self->failed : G_MAXUINT64;
  guint64 cpu = self->time - mark->time;

  if (G_UNLIKELY (failed != 0))
    {
      tally->marks.lack |= failed & mask;
      if ((mask &= ~failed) == 0)
        return;
    }

  if (G_UNLIKELY (self->run != mark->run))
    {
      /* The doubt at either end goes to the query, so that this is never too little. */
      gint64 on_cpu = (gint64) (self->slots[PERF_SLOT_CLOCK] + self->clock_doubt -
                                mark->slots[PERF_SLOT_CLOCK]);

      cpu = MIN (cpu, (guint64) MAX (on_cpu, 0));
      /* A switch takes time, so the kernel's clock has lost this interval. */
      if (on_cpu <= 0)
        {
          tally->marks.lack |= self->clocks & mask;
          mask &= ~self->clocks;
        }
    }
  tally->time += cpu;
  PERF_FOR_EACH_BIT (i, self->clocks & mask)
    tally->values[i] += cpu;
  PERF_FOR_EACH_BIT (i, self->plain & mask)
    tally->values[i] += self->slots[self->slot_of[i]] - mark->slots[self->slot_of[i]];
  perf_marks_add (&tally->marks, &self->marks, mask);
  if (self->parts->len > 0)
    perf_meter_charge_parts (self, mark, mask, tally);
}
