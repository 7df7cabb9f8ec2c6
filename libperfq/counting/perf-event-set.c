/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-event-set-private.h"

#include "events/perf-event-info-private.h"

PerfEventInfo *
perf_event_set_get_info (PerfEventSet *self, guint index)
{
  if (self->infos[index] == NULL)
    {
      PerfEventInfo *info = perf_event_info_new (perf_event_ref (self->list->events[index]));
      PerfEventInfo *none = NULL;

      if (!atomic_compare_exchange_strong (&self->infos[index], &none, info))
        g_object_unref (info);
    }
  return self->infos[index];
}

PerfEventList *
perf_event_set_dup_list (const PerfEventSet *self)
{
  PerfEventList *list = g_memdup2 (self->list, sizeof *list);

  for (guint i = 0; i < list->n_events; i++)
    perf_event_ref (list->events[i]);
  return list;
}

int
perf_event_set_find (const PerfEventSet *self, const char *name)
{
  for (guint i = 0; i < self->n_events; i++)
    if (g_str_equal (self->list->events[i]->name, name))
      return (int) i;
  return -1;
}

PerfEventFlags
perf_event_set_get_flags (PerfEventSet *self, const PerfTally *tally, guint index)
{
  guint64 bit = PERF_BIT (index);
  PerfEventFlags flags = 0;

  if (tally->marks.user_only & bit)
    flags |= PERF_EVENT_FLAGS_USER_ONLY;
  if (self->machine_wide & bit)
    flags |= PERF_EVENT_FLAGS_MACHINE_WIDE;
  if (tally->marks.stand_in & bit)
    flags |= PERF_EVENT_FLAGS_STAND_IN;
  return flags;
}
