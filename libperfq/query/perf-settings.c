/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "query/perf-settings-private.h"

#include "base/perf-lock-private.h"
#include "counting/perf-pool-private.h"
#include "counting/perf-warmth-private.h"

PerfSink *
perf_sink_ref (PerfSink *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
perf_sink_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, ((PerfSink *) self)->clear);
}

static PerfEventSet *
new_set (PerfSettings *self, PerfEventList *list)
{
  return perf_event_set_new (list, perf_sink_ref (self->sink), perf_sink_unref);
}

void
perf_settings_init (PerfSettings *self, PerfSink *sink)
{
  self->sample_every = 1;
  self->sink = sink;
  self->set = new_set (self, perf_event_list_parse ("default", NULL));
}

void
perf_settings_clear (PerfSettings *self)
{
  perf_pool_retire (self->set);
  perf_event_set_unref (self->set);
  perf_sink_unref (self->sink);
  perf_declarations_clear (&self->declarations);
}

PerfEventSet *
perf_settings_dup_set (PerfSettings *self)
{
  PerfEventSet *set;

  perf_global_lock ();
  set = perf_event_set_ref (self->set);
  perf_global_unlock ();
  return set;
}

PerfEventSet *
perf_settings_dup_live_set (PerfSettings *self)
{
  PerfEventSet *set;

  perf_global_lock ();
  set = self->serial != 0 ? perf_event_set_ref (self->set) : NULL;
  perf_global_unlock ();
  return set;
}

static gboolean
lists_differ (const PerfEventList *a, const PerfEventList *b)
{
  gboolean differ = a->n_events != b->n_events;

  for (guint i = 0; !differ && i < a->n_events; i++)
    differ = a->groups[i] != b->groups[i] || !g_str_equal (a->events[i]->name, b->events[i]->name);
  return differ;
}

static void
warm_up (PerfSettings *self, PerfEventSet *offered)
{
  g_autoptr (PerfEventSet) current = perf_settings_dup_set (self);

  perf_warmth_prepare (offered != NULL && lists_differ (offered->list, current->list) ? offered
                                                                                      : current);
}

PerfChanges
perf_settings_change (PerfSettings *self,
                      const gboolean *enabled,
                      PerfEventList *list,
                      const guint *every)
{
  g_autoptr (PerfEventSet) offered = list != NULL ? new_set (self, list) : NULL;
  g_autoptr (PerfEventSet) replaced = NULL;
  PerfChanges changes = 0;
  gboolean was_on, on;

  if (enabled != NULL ? *enabled : list != NULL && self->serial != 0)
    warm_up (self, offered);

  perf_global_lock ();
  was_on = self->serial != 0;
  on = enabled != NULL ? *enabled != FALSE : was_on;
  if (on != was_on)
    changes |= PERF_CHANGED_ENABLED;
  if (list != NULL && lists_differ (list, self->set->list))
    changes |= PERF_CHANGED_EVENT_LIST;

  /* Asking again for what was denied tries again, as the operator may have mended the cause. */
  if ((changes & PERF_CHANGED_EVENT_LIST) || (was_on && !on) ||
      perf_declarations_have_news (&self->declarations, self->set->list) ||
      ((list != NULL || enabled != NULL) && perf_plan_has_denials (self->set)))
    {
      replaced = self->set;
      self->set = offered != NULL ? g_steal_pointer (&offered)
                                  : new_set (self, perf_event_set_dup_list (replaced));
      perf_declarations_bind (&self->declarations, self->set->list);
    }
  if (every != NULL && atomic_exchange (&self->sample_every, *every) != *every)
    changes |= PERF_CHANGED_SAMPLE_EVERY;
  self->serial = on ? self->set->serial : 0;
  perf_global_unlock ();

  if (replaced != NULL)
    perf_pool_retire (replaced);
  if (offered != NULL)
    perf_warmth_release (offered);
  return changes;
}
