/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A layout is right for the PMU as it was. Later, a profiler may pin a counter that a full group
 * needs, or the machine may move to a host that counts less. The kernel reports neither. */

#include "counting/perf-meter-private.h"

static gint64
get_time_run (const PerfGroup *group)
{
  return (gint64) (group->reading[PERF_READING_RUNNING] - group->reviewed_running);
}

/* On a hybrid processor, a group rightly waits while the thread is on another kind of core. */
static gboolean
is_starved (const PerfMeter *self, const PerfGroup *group)
{
  gint64 elsewhere = 0;

  if (group->n_members == 1 || get_time_run (group) > 0)
    return FALSE;
  for (guint i = self->first_hardware; i < self->groups->len; i++)
    if (perf_meter_get_group (self, i)->pmu != group->pmu)
      elsewhere += get_time_run (perf_meter_get_group (self, i));
  return elsewhere < PERF_REVIEW_NS / 2;
}

void
perf_meter_review (PerfMeter *self)
{
  gboolean is_stale = FALSE;

  for (guint i = 0; i < self->parts->len; i++)
    {
      PerfPart *part = &g_array_index (self->parts, PerfPart, i);
      const PerfGroup *group = perf_meter_get_group (self, part->group);
      guint64 count = group->reading[PERF_READING_VALUES + part->member];

      is_stale |= (self->never_zero & PERF_BIT (part->event)) && count == part->reviewed_count &&
                  get_time_run (group) > PERF_REVIEW_NS / 100;
      part->reviewed_count = count;
    }
  for (guint i = self->first_hardware; i < self->groups->len; i++)
    is_stale |= is_starved (self, perf_meter_get_group (self, i));
  if (is_stale)
    self->retry_at = perf_now ();

  for (guint i = self->first_hardware; i < self->groups->len; i++)
    perf_meter_get_group (self, i)->reviewed_running =
        perf_meter_get_group (self, i)->reading[PERF_READING_RUNNING];
  self->reviewed_at =
      perf_meter_get_group (self, self->first_hardware)->reading[PERF_READING_ENABLED];
}
