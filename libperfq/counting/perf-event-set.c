/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-event-set-private.h"

#include "base/perf-lock-private.h"
#include "counting/perf-machine-private.h"
#include "counting/perf-plan-private.h"
#include "events/perf-event-info-private.h"

PerfEventSet *
perf_event_set_new (PerfEventList *list, gpointer sink, GDestroyNotify sink_unref)
{
  static atomic_uint_fast64_t last_serial;
  PerfEventSet *self = g_new0 (PerfEventSet, 1);

  g_atomic_ref_count_init (&self->ref_count);
  self->list = list;
  self->n_events = list->n_events;
  self->serial = ++last_serial;
  self->generation = perf_fork_generation;
  self->sink = sink;
  self->sink_unref = sink_unref;
  self->plan = perf_plan_new (list->n_events);
  for (guint i = 0; i < list->n_events; i++)
    {
      self->all |= PERF_BIT (i);
      if (list->events[i]->kind == PERF_EVENT_KIND_MACHINE)
        self->machine_wide |= PERF_BIT (i);
      if (list->events[i]->kind == PERF_EVENT_KIND_TOOL)
        self->duration |= PERF_BIT (i);
    }
  if (self->machine_wide != 0)
    self->machine = perf_machine_new ();
  return self;
}

PerfEventSet *
perf_event_set_ref (PerfEventSet *self)
{
  g_atomic_ref_count_inc (&self->ref_count);
  return self;
}

void
perf_event_set_unref (PerfEventSet *self)
{
  if (!g_atomic_ref_count_dec (&self->ref_count))
    return;
  /* A child leaves the objects that it inherited, since freeing one takes GObject's locks. */
  for (guint i = 0; i < self->n_events && self->generation == perf_fork_generation; i++)
    if (self->infos[i] != NULL)
      g_object_unref (self->infos[i]);
  g_clear_pointer (&self->machine, perf_machine_free);
  perf_plan_free (self->plan);
  perf_event_list_free (self->list);
  if (self->sink != NULL)
    self->sink_unref (self->sink);
  g_free (self);
}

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
