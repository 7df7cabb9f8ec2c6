/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-rest-private.h"

#include "base/perf-lock-private.h"
#include "counting/perf-seccomp-private.h"
#include "counting/perf-warmth-private.h"
#include <unistd.h>

/* Opening and closing software events costs about as much as they add to this many switches. */
#define MANY_SWITCHES 48
/* A layout of hardware events is found by trials. */
#define HARDWARE_FACTOR 4

static gboolean
switches_often (PerfRest *self, const PerfMeter *meter)
{
  guint64 many = meter->has_hardware ? MANY_SWITCHES * HARDWARE_FACTOR : MANY_SWITCHES;
  PerfRest last = *self;
  struct rusage usage;

  /* The lock grows by 2 at each switch, so a busy thread need not ask. */
  self->n_queries++;
  if (meter->page != NULL && meter->id == last.meter_id && (meter->lock - last.lock) / 2 < many)
    return FALSE;
  if (perf_kernel.getrusage (&usage) < 0)
    return FALSE;
  self->n_switches = usage.ru_nvcsw + usage.ru_nivcsw;
  self->meter_id = meter->id;
  self->lock = meter->lock;
  self->n_queries = 0;
  return last.meter_id != 0 && self->n_switches - last.n_switches >= many * (last.n_queries + 1);
}

/* New groups take their turns from the first, so short queries would never see the others. */
static gboolean
takes_turns (const PerfMeter *meter)
{
  for (guint i = 0; i < meter->groups->len; i++)
    {
      const PerfGroup *group = perf_meter_get_group (meter, i);

      if (group->reading[PERF_READING_RUNNING] == group->reading[PERF_READING_ENABLED])
        continue;
      /* The only group of its PMU has waited for another kind of core, or for a profiler. */
      for (guint j = 0; j < meter->groups->len; j++)
        if (j != i && perf_meter_get_group (meter, j)->pmu == group->pmu)
          return TRUE;
    }
  return FALSE;
}

/* A server may open its counters, and then give up its privileges or enter a sandbox. */
static gboolean
can_open_again (const PerfMeter *meter)
{
  gboolean can;

  perf_fork_block ();
  can = meter->opened_by == geteuid () && perf_seccomp_is_known_harmless ();
  perf_fork_unblock ();
  return can;
}

gboolean
perf_rest_is_due (PerfRest *self, PerfEventSet *set, const PerfMeter *meter)
{
  guint64 kinds = meter->software.events;
  gboolean is_new = self->has_rested;

  self->has_rested = FALSE;
  /* Tracepoints and their like are dear to open, or to keep for nobody. */
  if (meter->first_hardware > 0 || (kinds == 0 && !meter->has_hardware) ||
      meter->id == self->kept_meter_id || takes_turns (meter) || !switches_often (self, meter))
    return FALSE;
  if (!is_new && !can_open_again (meter))
    {
      self->kept_meter_id = meter->id;
      return FALSE;
    }
  /* The kernel prepares for each software event, and once for all the hardware's. */
  if (meter->has_hardware)
    kinds |= PERF_BIT (g_array_index (meter->parts, PerfPart, 0).event);
  self->has_rested = perf_warmth_keep_aside (set, kinds);
  if (!self->has_rested)
    self->kept_meter_id = meter->id;
  return self->has_rested;
}
