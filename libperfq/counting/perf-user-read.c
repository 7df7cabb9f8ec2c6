/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-user-read-private.h"

#include "counting/perf-budget-private.h"

/* Under a tracer the page never holds still. */
#define MAX_ATTEMPTS 3

#if defined(__x86_64__)

/* Intel's top-down slots and metrics, which the kernel resets and decodes in read(). */
#define TOPDOWN_SLOTS (1u << 30 | 3)
#define TOPDOWN_METRICS (1u << 29)

/* Without the fence, a counter may be read before the work that precedes it is done. */
static inline gboolean
begin_reading (void)
{
  __asm__ volatile("lfence" : : : "memory");
  return TRUE;
}

static inline gboolean
read_counter (guint32 number, guint64 *value)
{
  guint32 low, high;

  if (number == TOPDOWN_SLOTS || (number & TOPDOWN_METRICS))
    return FALSE;
  __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
  *value = (guint64) high << 32 | low;
  return TRUE;
}

static inline guint64
read_timer (void)
{
  return __builtin_ia32_rdtsc ();
}

#elif defined(__aarch64__)

/* The ER and CR bits of PMUSERENR_EL0, which user space may always read. */
#define COUNTERS_ARE_READABLE 0xc

/* Clearing kernel.perf_user_access takes effect at once, but shows in the pages
 * only once the thread has been scheduled again. */
static inline gboolean
begin_reading (void)
{
  guint64 access;

  __asm__ volatile("isb; mrs %0, pmuserenr_el0" : "=r"(access) : : "memory");
  return (access & COUNTERS_ARE_READABLE) == COUNTERS_ARE_READABLE;
}

#define COUNTER(n)                                                                                 \
  case n:                                                                                          \
    __asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(*value) : : "memory");                    \
    return TRUE;

/* clang-format off */
static inline gboolean
read_counter (guint32 number, guint64 *value)
{
  switch (number)
    {
      COUNTER (0) COUNTER (1) COUNTER (2) COUNTER (3) COUNTER (4) COUNTER (5) COUNTER (6)
      COUNTER (7) COUNTER (8) COUNTER (9) COUNTER (10) COUNTER (11) COUNTER (12) COUNTER (13)
      COUNTER (14) COUNTER (15) COUNTER (16) COUNTER (17) COUNTER (18) COUNTER (19) COUNTER (20)
      COUNTER (21) COUNTER (22) COUNTER (23) COUNTER (24) COUNTER (25) COUNTER (26) COUNTER (27)
      COUNTER (28) COUNTER (29) COUNTER (30)
    case 31:
      __asm__ volatile("mrs %0, pmccntr_el0" : "=r"(*value) : : "memory");
      return TRUE;
    default:
      return FALSE;
    }
}
/* clang-format on */

static inline guint64
read_timer (void)
{
  guint64 value;

  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(value) : : "memory");
  return value;
}

#else

static inline gboolean
begin_reading (void)
{
  return FALSE;
}

static inline gboolean
read_counter (guint32 number, guint64 *value)
{
  return FALSE;
}

static inline guint64
read_timer (void)
{
  return 0;
}

#endif

void
perf_user_read_map (PerfGroup *group)
{
  guint n_mapped = 0;

  /* A thread that moved to another kind of core just before the instruction
   * could ask for a counter that is not there, which is fatal. */
  for (gboolean usable = !group->hybrid && !group->has_slots;
       usable && n_mapped < group->n_members;)
    {
      PerfMember *member = &group->members[n_mapped];

      member->n_pages = 1;
      member->page = perf_budget_map (member->fd, 1);
      if (member->page == NULL)
        break;
      n_mapped++;
      usable = member->page->cap_user_rdpmc;
      group->has_timer = member->page->cap_user_time;
      group->mapped = usable && n_mapped == group->n_members;
    }

  for (guint i = 0; !group->mapped && i < n_mapped; i++)
    perf_budget_unmap (g_steal_pointer (&group->members[i].page), 1);
}

/* The time since the kernel last wrote the page. */
static inline guint64
time_since_update (const volatile struct perf_event_mmap_page *page)
{
  guint64 cycles = read_timer ();

  if (page->cap_user_time_short)
    cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
  return page->time_offset +
         (guint64) ((unsigned __int128) cycles * page->time_mult >> page->time_shift);
}

/* Moves the times of a running group on by at least 1 ns, however coarse the timer. */
static inline void
set_times (PerfGroup *group, guint64 enabled, guint64 running)
{
  gint64 advance = (gint64) (running - group->reading[PERF_READING_RUNNING]);
  guint64 lag = advance > 0 ? 0 : 1 - advance;

  group->reading[PERF_READING_ENABLED] = enabled + lag;
  group->reading[PERF_READING_RUNNING] = running + lag;
}

/* The leader's page is written whenever the group is scheduled, and a member's
 * when its counter overflows, so each is checked around what was taken from it. */
static inline gboolean
try_read (PerfGroup *group, gboolean *settled)
{
  const volatile struct perf_event_mmap_page *leader = group->members[0].page;
  guint32 leader_lock = leader->lock;
  guint64 now = 0, elapsed, enabled, running;

  if (leader->index == 0 || !begin_reading ())
    return FALSE;
  if (group->has_timer)
    {
      elapsed = time_since_update (leader);
      enabled = leader->time_enabled + elapsed;
      running = leader->time_running + elapsed;
      /* x86 withdraws it when the TSC turns out to be unstable. */
      *settled = group->has_timer = leader->cap_user_time;
    }
  else if (leader_lock == group->lock)
    {
      /* It has run without a break since the last read(). */
      now = perf_now ();
      elapsed = now - group->read_at;
      enabled = group->reading[PERF_READING_ENABLED] + elapsed;
      running = group->reading[PERF_READING_RUNNING] + elapsed;
      *settled = TRUE;
    }
  else
    return FALSE;

  for (guint i = 0; i < group->n_members; i++)
    {
      const volatile struct perf_event_mmap_page *page = group->members[i].page;
      guint32 lock = page->lock;
      guint32 index = page->index;
      guint shift = 64 - page->pmc_width;
      guint64 count;

      /* On arm64 the capability alone is set while access is off, and the read traps. */
      if (!page->cap_user_rdpmc || index == 0 || !read_counter (index - 1, &count))
        return FALSE;
      group->reading[PERF_READING_VALUES + i] = page->offset + ((gint64) (count << shift) >> shift);
      *settled &= page->lock == lock;
    }
  *settled &= leader->lock == leader_lock;
  if (*settled)
    {
      set_times (group, enabled, running);
      group->read_at = now;
    }
  return TRUE;
}

static inline gboolean
read_in_user_space (PerfGroup *group)
{
  gboolean settled = FALSE;

  for (guint attempt = 0; attempt < MAX_ATTEMPTS && !settled; attempt++)
    if (!try_read (group, &settled))
      return FALSE;
  return settled;
}

static inline guint32
get_lock (const PerfGroup *group)
{
  return ((const volatile struct perf_event_mmap_page *) group->members[0].page)->lock;
}

/* Returns the group's events if it fails. */
static guint64
read_by_syscall (PerfGroup *group)
{
  guint64 running = group->reading[PERF_READING_RUNNING];
  gboolean worked;

  if (group->mapped)
    group->lock = get_lock (group);
  worked = perf_group_read (group);
  group->waiting = worked && group->mapped && group->reading[PERF_READING_RUNNING] == running;
  if (group->mapped && !group->has_timer)
    group->read_at = perf_now ();
  return worked ? 0 : group->events;
}

/* A read resets the shares only if it finds the group on the PMU, which is sure when the group has
 * run ever since the read before. If it has run for a part of that time, one more read tells. */
static guint64
read_shares (PerfGroup *group, gboolean starting)
{
  guint64 *reading = group->reading;

  for (guint attempt = 0; attempt < (starting ? 2 : 1); attempt++)
    {
      guint64 enabled = reading[PERF_READING_ENABLED];
      guint64 running = reading[PERF_READING_RUNNING];

      if (!perf_group_read (group))
        return group->events;
      running = reading[PERF_READING_RUNNING] - running;
      enabled = reading[PERF_READING_ENABLED] - enabled;
      if (running == enabled)
        reading[PERF_READING_VALUES + group->n_members] = reading[PERF_READING_VALUES];
      if (running == enabled || running == 0)
        break;
    }
  return 0;
}

/* An interval's end takes the groups in reverse. The innermost one's time enabled is
 * then covered by the parts of a hybrid event, wherever the thread moves. */
guint64
perf_user_read_groups (PerfGroup *groups, guint n_groups, gboolean starting)
{
  guint64 failed = 0, advance = 0, waiting = 0;

  for (guint n = 0; n < n_groups; n++)
    {
      guint i = starting ? n : n_groups - 1 - n;
      PerfGroup *group = &groups[i];
      guint64 enabled = group->reading[PERF_READING_ENABLED];

      /* Only a hybrid processor, which maps none, has more groups than events. */
      if (group->waiting && get_lock (group) == group->lock)
        waiting |= PERF_BIT (i);
      else if (group->mapped && read_in_user_space (group))
        advance = group->reading[PERF_READING_ENABLED] - enabled;
      else if (group->has_slots)
        failed |= read_shares (group, starting);
      else
        failed |= read_by_syscall (group);
    }

  /* A group that still waits for its turn has counted nothing, and has been
   * enabled for as long as one that runs. */
  PERF_FOR_EACH_BIT (i, waiting)
    if (advance != 0)
      groups[i].reading[PERF_READING_ENABLED] += advance;
    else
      failed |= read_by_syscall (&groups[i]);
  return failed;
}
