/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-meter-private.h"

#include "counting/perf-user-read-private.h"

/* A host can stop our counters without the page showing it. They are trusted for this long
 * after they were known to run, which also bounds how far the two clocks can drift apart. */
#define FRESH_NS 1000000
/* An interval this long can afford a read to make sure that they ran to its end. */
#define LONG_INTERVAL_NS 100000
/* A stopped counter's page does not show a sleep either. After a pause as long as the kernel's
 * timer slack, which the shortest sleep takes, the thread can afford a read. */
#define LONG_PAUSE_NS 50000
/* A read that took longer was interrupted, and says too little about when it happened. */
#define SLOW_READ_NS 20000
/* The thread's CPU clock stands still while a hypervisor has its CPU, and the monotonic one does
 * not. So this is how far a stand-in's baseline can run ahead. */
#define STAND_IN_FRESH_NS 25000
/* Reading every source takes less, unless the thread loses its CPU. */
#define SLOW_EDGE_NS 50000
/* Under a tracer no read is ever quick. */
#define MAX_READ_ATTEMPTS 3
/* A sample with an empty sample_type is its header alone. */
#define SAMPLE_BYTES sizeof (struct perf_event_header)

static inline void
note_outcome (PerfMeter *self, guint64 events, gboolean worked)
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
static guint64
get_page_events (const PerfMeter *self)
{
  if (self->usage_mode == PERF_USAGE_AFTER_SWITCH)
    return self->software.events | self->usage_events;
  return self->software.events;
}

/* An extended reading of the clock can be a little ahead of the next real one. */
static inline void
advance_time (PerfMeter *self, guint64 time)
{
  self->time = MAX (self->time, time);
}

static void
sample_usage (PerfMeter *self)
{
  note_outcome (self, self->usage_events, perf_usage_read (self->fields, self->usage_fields));
}

static inline void
sample_usage_after_switch (PerfMeter *self, guint32 lock)
{
  if (self->usage_mode == PERF_USAGE_AFTER_SWITCH && self->usage_seen != lock)
    {
      self->usage_seen = lock;
      sample_usage (self);
    }
}

/* Reads the software group once. Returns the time just after; self->read_at is just before. */
static guint64
read_and_time (PerfMeter *self, gboolean only_leader, gboolean *worked)
{
  guint64 *reading = self->software.reading;
  guint64 enabled = reading[PERF_READING_ENABLED];
  guint64 before = perf_now ();
  guint64 after;

  *worked = only_leader ? perf_group_read_leader (&self->software, reading)
                        : perf_group_read (&self->software);
  after = perf_clock_renew (&self->clock);
  if (*worked)
    self->quickest_read = MIN (self->quickest_read, after - before);

  /* Time enabled cannot pass faster than real time, so the group ran at least until then. */
  self->ran_until = MIN (before, self->read_at + reading[PERF_READING_ENABLED] - enabled);
  self->read_at = before;
  return after;
}

/* A usual read takes its reading about half way, and with cold caches is twice as long as the
 * quickest. The rest was an interrupt, and nothing tells on which side of the reading it came.
 * Halving that too could take more from a short query than its whole time on a CPU. */
static void
align_clocks (PerfMeter *self, guint64 after, gboolean settled)
{
  guint64 took = after - self->read_at;
  guint64 half = settled ? MIN (took / 2, self->quickest_read) : 0;

  self->clock_offset = self->software.reading[PERF_READING_RUNNING] - (after - half);
  self->clock_doubt = took - 2 * half;
}

/* The page is looked at before the read, so that whatever happens during the
 * read shows as a change the next time. */
static void
read_software (PerfMeter *self, gboolean starting)
{
  const volatile struct perf_event_mmap_page *page = self->page;
  guint32 last_lock = self->lock;
  gboolean worked = TRUE, settled = FALSE;
  guint64 arrived = 0, after = 0;

  for (guint attempt = 0; attempt < MAX_READ_ATTEMPTS && worked && !settled; attempt++)
    {
      guint32 lock = self->lock;
      guint64 head = self->head;
      gboolean only_leader = FALSE;

      if (page != NULL)
        {
          self->lock = page->lock;
          self->head = page->data_head;
          only_leader = self->leader_shows_switch && ((head ^ self->head) & self->head_mask) == 0;
          if (starting)
            sample_usage_after_switch (self, self->lock);
        }
      after = read_and_time (self, only_leader, &worked);
      if (page == NULL)
        break;
      if (attempt == 0 || self->lock != lock)
        arrived = self->read_at;
      /* After a long sleep, only a second read shows that the group was not stopped before it.
       * The same goes for any time that it has lost although its page shows no switch. */
      settled = worked && page->lock == self->lock && after - self->read_at < SLOW_READ_NS &&
                after < self->ran_until + (self->lock == lock ? 2 * SLOW_READ_NS : FRESH_NS);
    }

  /* The reads' own time is left out of the interval, on either side. */
  if (!settled)
    arrived = self->read_at;
  advance_time (self, starting ? after : arrived);
  align_clocks (self, after, settled);
  if (!settled || self->fresh_until == 0 || self->lock != last_lock)
    self->run++;
  self->fresh_until = settled ? self->ran_until + FRESH_NS : 0;

  if (page != NULL)
    {
      self->slots[PERF_SLOT_RING] = page->data_head / SAMPLE_BYTES;
      if (!starting)
        sample_usage_after_switch (self, self->lock);
    }
  note_outcome (self, worked ? self->software.events : get_page_events (self), worked);
}

/* Without perf, getrusage's count of switches does the work of the page's lock. */
static void
read_stand_ins (PerfMeter *self)
{
  struct timespec cpu;

  self->time = perf_now ();
  sample_usage (self);
  if (self->fields[PERF_FIELD_SWITCHES] != self->usage_seen || self->failed != 0 ||
      self->hides_switches)
    self->run++;
  else if (self->time < self->fresh_until)
    return;

  self->usage_seen = self->fields[PERF_FIELD_SWITCHES];
  if (perf_kernel.cpu_clock (&cpu) < 0)
    {
      note_outcome (self, self->clocks, FALSE);
      self->fresh_until = 0;
      return;
    }
  self->time = perf_now ();
  self->clock_offset = perf_timespec_to_ns (&cpu) - self->time;
  self->fresh_until = self->time + STAND_IN_FRESH_NS;
}

G_GNUC_NO_INLINE static void
sample_software_slowly (PerfMeter *self, gboolean starting)
{
  if (self->software.n_members > 0)
    read_software (self, starting);
  else if (self->usage_mode == PERF_USAGE_AS_CLOCK)
    read_stand_ins (self);
  else
    self->time = perf_now ();
  self->slots[PERF_SLOT_CLOCK] = self->time + self->clock_offset;
}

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
          advance_time (self, now);
          self->slots[PERF_SLOT_CLOCK] = self->time + self->clock_offset;
          self->slots[PERF_SLOT_RING] = head / SAMPLE_BYTES;
          return;
        }
    }
  sample_software_slowly (self, starting);
}

static void
sample_groups (PerfMeter *self)
{
  for (guint i = 0; i < self->first_hardware; i++)
    if (!perf_group_read (perf_meter_get_group (self, i)))
      note_outcome (self, perf_meter_get_group (self, i)->events, FALSE);
}

static inline void
sample_hardware (PerfMeter *self, gboolean starting)
{
  guint64 failed = perf_user_read_groups (perf_meter_get_group (self, self->first_hardware),
                                          self->groups->len - self->first_hardware, starting);

  /* A hybrid event is in several groups, so one that works clears nothing. */
  if (G_UNLIKELY (failed != 0))
    note_outcome (self, failed, FALSE);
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
    note_outcome (self, self->files[kind].events,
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

  for (guint attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++)
    {
      guint64 before = counts_waits ? perf_now () : 0;

      sample_files (self);
      if (self->usage_mode == PERF_USAGE_ALWAYS)
        sample_usage (self);
      sample_groups (self);
      sample_software (self, TRUE);
      if (!counts_waits || self->time < before + SLOW_EDGE_NS)
        break;
    }
}

/* The file was read some time after the interval's end. If that was long, the thread has waited for
 * a CPU in between, which is no part of the interval. */
G_GNUC_NO_INLINE static void
leave_out_late_wait (PerfMeter *self, const PerfMark *mark)
{
  guint64 *delay = &self->fields[PERF_FIELD_RUN_DELAY];
  guint64 before = self->time;
  guint64 after = perf_now ();

  for (guint attempt = 0; attempt < MAX_READ_ATTEMPTS && after > before + SLOW_EDGE_NS; attempt++)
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
  guint64 events = get_page_events (self);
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
    note_outcome (self, events, FALSE);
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
        sample_usage (self);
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
