/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-user-read-private.h"

#include "counting/perf-budget-private.h"

/* Under a tracer the page never holds still. */
#define MAX_ATTEMPTS 3

#if defined(__x86_64__)

static inline gboolean
read_counter (guint32 number, guint64 *value)
{
  guint32 low, high;

  /* Without the fence it may be read before the work that precedes it is done. */
  __asm__ volatile("lfence; rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
  *value = (guint64) high << 32 | low;
  return TRUE;
}

static inline guint64
read_timer (void)
{
  return __builtin_ia32_rdtsc ();
}

#elif defined(__aarch64__)

#define COUNTER(n)                                                                                 \
  case n:                                                                                          \
    __asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(*value) : : "memory");                    \
    return TRUE;

static inline gboolean
read_counter (guint32 number, guint64 *value)
{
  switch (number)
    {
      /* clang-format off */
      COUNTER (0) COUNTER (1) COUNTER (2) COUNTER (3) COUNTER (4) COUNTER (5) COUNTER (6)
      COUNTER (7) COUNTER (8) COUNTER (9) COUNTER (10) COUNTER (11) COUNTER (12) COUNTER (13)
      COUNTER (14) COUNTER (15) COUNTER (16) COUNTER (17) COUNTER (18) COUNTER (19) COUNTER (20)
      COUNTER (21) COUNTER (22) COUNTER (23) COUNTER (24) COUNTER (25) COUNTER (26) COUNTER (27)
      COUNTER (28) COUNTER (29) COUNTER (30)
          /* clang-format on */
          case 31 : __asm__ volatile("mrs %0, pmccntr_el0"
                                     : "=r"(*value)
                                     :
                                     : "memory");
      return TRUE;
    default:
      return FALSE;
    }
}

static inline guint64
read_timer (void)
{
  guint64 value;

  __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(value) : : "memory");
  return value;
}

#else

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
perf_user_read_request (struct perf_event_attr *attr)
{
#ifdef __aarch64__
  attr->config1 |= 2; /* the "rdpmc" term of armv8_pmuv3 */
#endif
}

void
perf_user_read_map (PerfGroup *group)
{
  guint n_mapped = 0;

  for (gboolean usable = TRUE; usable && n_mapped < group->n_members;)
    {
      PerfMember *member = &group->members[n_mapped];

      member->n_pages = 1;
      member->page = perf_budget_map (member->fd, 1);
      if (member->page == NULL)
        break;
      n_mapped++;
      /* Without the timer, multiplexed counts could not be scaled. */
      usable = member->page->cap_user_rdpmc && member->page->cap_user_time;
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

/* The leader's page is written whenever the group is scheduled, and a member's
 * when its counter overflows, so each is checked around what was taken from it. */
static inline gboolean
try_read (PerfGroup *group, gboolean *settled)
{
  const volatile struct perf_event_mmap_page *leader = group->members[0].page;
  guint32 leader_lock = leader->lock;
  guint64 elapsed = time_since_update (leader);
  guint64 enabled = leader->time_enabled + elapsed;
  guint64 running = leader->time_running + elapsed;

  *settled = leader->cap_user_time;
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
      group->reading[PERF_READING_ENABLED] = enabled;
      group->reading[PERF_READING_RUNNING] = running;
    }
  return TRUE;
}

gboolean
perf_user_read (PerfGroup *group)
{
  gboolean settled = FALSE;

  for (guint attempt = 0; attempt < MAX_ATTEMPTS && !settled; attempt++)
    if (!try_read (group, &settled))
      return FALSE;
  return settled;
}
