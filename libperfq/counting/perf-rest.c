/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-rest-private.h"

#include "counting/perf-warmth-private.h"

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
  *self = (PerfRest){ usage.ru_nvcsw + usage.ru_nivcsw, meter->id, meter->lock };
  return last.meter_id != 0 && self->n_switches - last.n_switches >= many * (last.n_queries + 1);
}

gboolean
perf_rest_is_due (PerfRest *self, PerfEventSet *set, const PerfMeter *meter)
{
  guint64 kinds = meter->software.events;

  /* Tracepoints and their like are dear to open, or to keep for nobody. */
  if (meter->first_hardware > 0 || (kinds == 0 && !meter->has_hardware) ||
      !switches_often (self, meter))
    return FALSE;
  /* The kernel prepares for each software event, and once for all the hardware's. */
  if (meter->has_hardware)
    kinds |= PERF_BIT (g_array_index (meter->parts, PerfPart, 0).event);
  return perf_warmth_keep_aside (set, kinds);
}
