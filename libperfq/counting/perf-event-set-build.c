/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes and frees an event set, with the parts that depend on it. */

#include "base/perf-lock-private.h"
#include "counting/perf-machine-private.h"
#include "counting/perf-plan-private.h"

/* It is set to keep a host alive, so a mistake in it counts as "0". */
static gboolean
allows_user_reads (void)
{
  static const char *const yes[] = { "", "1", "true", "on", "yes", NULL };
  const char *text = secure_getenv ("PERFQ_USER_READS");
  g_autofree char *word = g_strstrip (g_ascii_strdown (text != NULL ? text : "", -1));

  return g_strv_contains (yes, word);
}

PerfEventSet *
perf_event_set_new (PerfEventList *list, gpointer sink, GDestroyNotify sink_unref)
{
  static atomic_uint_fast64_t last_serial;
  PerfEventSet *self = g_new0 (PerfEventSet, 1);

  self->ref_count = 1;
  self->list = list;
  self->n_events = list->n_events;
  self->serial = ++last_serial;
  self->generation = perf_fork_generation;
  self->sink = sink;
  self->sink_unref = sink_unref;
  self->user_reads = allows_user_reads ();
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
  self->ref_count++;
  return self;
}

void
perf_event_set_unref (PerfEventSet *self)
{
  if (--self->ref_count > 0)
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
