/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An interval's counts of the events that can share a PMU. */

#include "counting/perf-meter-private.h"

/* With this much earlier work in them, top-down shares are still good to 2 points. */
#define MAX_STALE_RATIO 4

static inline guint64
get_increase (const PerfMeter *self, const PerfMark *mark, const guint64 *slot)
{
  gint64 change = (gint64) (*slot - mark->slots[slot - self->slots]);

  return MAX (change, 0);
}

/* A counter that gives one has not really run. In user mode alone, that is sure only if it had the
 * whole interval: a turn may be spent in the kernel. */
static gboolean
is_impossible_zero (const PerfMeter *self,
                    const PerfMark *mark,
                    const guint64 *reading,
                    guint64 bit)
{
  return (self->never_zero & bit) &&
         (!(self->marks.user_only & bit) ||
          get_increase (self, mark, &reading[PERF_READING_RUNNING]) >=
              get_increase (self, mark, &reading[PERF_READING_ENABLED]));
}

/* Intel's shares have 8 bits, and are of all the slots since their reset. If the group was off the
 * PMU when the interval began, those include earlier work, which may drown the interval's own. */
static gboolean
has_stale_shares (const PerfMeter *self, const PerfMark *mark, const PerfGroup *group)
{
  const guint64 *slots = &group->reading[PERF_READING_VALUES];
  const guint64 *at_start = &mark->slots[slots - self->slots];

  return group->has_slots && group->n_members > 1 &&
         (at_start[0] - at_start[group->n_members]) / MAX_STALE_RATIO > *slots - at_start[0];
}

/* On a hybrid processor each part runs while the thread is on its kind of core.
 * Scaling each would count that time again, so they are added and scaled once. */
void
perf_meter_charge_parts (const PerfMeter *self,
                         const PerfMark *mark,
                         guint64 mask,
                         PerfTally *tally)
{
  const PerfPart *parts = (const PerfPart *) self->parts->data;
  guint64 enabled = G_MAXUINT64, running = 0;
  gint64 sum = 0;

  for (guint i = 0; i < self->parts->len; i++)
    {
      const PerfGroup *group = perf_meter_get_group (self, parts[i].group);
      const guint64 *reading = group->reading;
      guint64 part_enabled = get_increase (self, mark, &reading[PERF_READING_ENABLED]);
      guint64 count = get_increase (self, mark, &reading[PERF_READING_VALUES + parts[i].member]);
      guint64 bit = PERF_BIT (parts[i].event);

      if (!has_stale_shares (self, mark, group) &&
          (count != 0 || !is_impossible_zero (self, mark, reading, bit)))
        {
          sum += parts[i].weight * (gint64) count;
          if (parts[i].has_times)
            running += get_increase (self, mark, &reading[PERF_READING_RUNNING]);
        }
      enabled = MIN (enabled, part_enabled);
      if (i + 1 < self->parts->len && parts[i + 1].event == parts[i].event)
        continue;
      /* Times from two sources may differ by nothing, which must not pass for a count of 0. */
      if (sum <= 0)
        enabled = MAX (enabled, 1);
      /* A top-down formula can subtract a little too much. */
      if (mask & bit)
        perf_tally_add_timed (tally, parts[i].event, MAX (sum, 0), enabled, running);
      sum = 0;
      running = 0;
      enabled = G_MAXUINT64;
    }
}
