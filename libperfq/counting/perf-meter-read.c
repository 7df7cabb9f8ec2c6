/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Real readings of the software group or its stand-ins, and how long each can be extended. */

#include "counting/perf-meter-private.h"

/* A host can stop our counters without the page showing it. They are trusted for this long
 * after they were known to run, which also bounds how far the two clocks can drift apart. */
#define FRESH_NS 1000000
/* A read that took longer was interrupted, and says too little about when it happened. */
#define SLOW_READ_NS 20000
/* The thread's CPU clock stands still while a hypervisor has its CPU, and the monotonic one does
 * not. So this is how far a stand-in's baseline can run ahead. */
#define STAND_IN_FRESH_NS 25000

static inline void
sample_usage_after_switch (PerfMeter *self, guint32 lock)
{
  if (self->usage_mode == PERF_USAGE_AFTER_SWITCH && self->usage_seen != lock)
    {
      self->usage_seen = lock;
      perf_meter_read_usage (self);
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

  for (guint attempt = 0; attempt < PERF_MAX_READ_ATTEMPTS && worked && !settled; attempt++)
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
  perf_meter_advance_time (self, starting ? after : arrived);
  align_clocks (self, after, settled);
  if (!settled || self->fresh_until == 0 || self->lock != last_lock)
    self->run++;
  self->fresh_until = settled ? self->ran_until + FRESH_NS : 0;

  if (page != NULL)
    {
      self->slots[PERF_SLOT_RING] = page->data_head / PERF_SAMPLE_BYTES;
      if (!starting)
        sample_usage_after_switch (self, self->lock);
    }
  perf_meter_note_outcome (self, worked ? self->software.events : perf_meter_get_page_events (self),
                           worked);
}

/* Without perf, getrusage's count of switches does the work of the page's lock. */
static void
read_stand_ins (PerfMeter *self)
{
  struct timespec cpu;

  self->time = perf_now ();
  perf_meter_read_usage (self);
  if (self->fields[PERF_FIELD_SWITCHES] != self->usage_seen || self->failed != 0 ||
      self->hides_switches)
    self->run++;
  else if (self->time < self->fresh_until)
    return;

  self->usage_seen = self->fields[PERF_FIELD_SWITCHES];
  if (perf_kernel.cpu_clock (&cpu) < 0)
    {
      perf_meter_note_outcome (self, self->clocks, FALSE);
      self->fresh_until = 0;
      return;
    }
  self->time = perf_now ();
  self->clock_offset = perf_timespec_to_ns (&cpu) - self->time;
  self->fresh_until = self->time + STAND_IN_FRESH_NS;
}

void
perf_meter_read_software (PerfMeter *self, gboolean starting)
{
  if (self->software.n_members > 0)
    read_software (self, starting);
  else if (self->usage_mode == PERF_USAGE_AS_CLOCK)
    read_stand_ins (self);
  else
    self->time = perf_now ();
  self->slots[PERF_SLOT_CLOCK] = self->time + self->clock_offset;
}
