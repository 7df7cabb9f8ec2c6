/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-follower-private.h"

#include "base/perf-lock-private.h"
#include "base/perf-report-private.h"

/* Writers hold the area's lock for a microsecond, unless one has been stopped. */
#define WRITER_NAP_US 1000
#define MAX_WRITER_NAPS 100

void
perf_follower_lock (PerfFollower *self)
{
  perf_cancel_block ();
  pthread_mutex_lock (&self->lock);
}

void
perf_follower_unlock (PerfFollower *self)
{
  pthread_mutex_unlock (&self->lock);
  perf_cancel_unblock ();
}

/* A writer may be at work on it, so the caller checks the generation afterwards. */
__attribute__ ((no_sanitize ("thread"))) static void
copy_settings (PerfSharedSettings *to, const volatile PerfSharedSettings *from)
{
  gsize i;

  to->enabled = from->enabled != FALSE;
  to->sample_every = MAX (from->sample_every, 1);
  to->n_orders = from->n_orders;
  to->list_generation = from->list_generation;
  for (i = 0; i < sizeof to->list - 1 && (to->list[i] = from->list[i]) != '\0'; i++)
    ;
  to->list[i] = '\0';
}

guint
perf_area_read_settings (PerfArea *area, PerfSharedSettings *copy)
{
  guint generation;

  do
    {
      generation = area->generation;
      copy_settings (copy, &area->settings[generation % 2]);
      atomic_thread_fence (memory_order_acquire);
    }
  while (area->generation != generation);
  return generation;
}

static void
record_generation (PerfFollower *self, guint generation, const PerfSharedSettings *shared)
{
  g_autoptr (PerfEventSet) set = perf_settings_dup_set (self->settings);

  if (self->list_generation != shared->list_generation && set->tried)
    set->has_news = TRUE;
  self->list_generation = shared->list_generation;
  self->n_orders = shared->n_orders;
  self->deviates = FALSE;
  self->generation = generation;
}

void
perf_follower_set_area (PerfFollower *self, PerfArea *area)
{
  g_autoptr (PerfEventSet) set = NULL;
  g_autofree char *list = NULL;
  PerfSharedSettings *shared;

  self->area = area;
  if (area == NULL)
    return;

  set = perf_settings_dup_set (self->settings);
  list = perf_event_list_to_string (set->list);
  shared = &area->settings[area->generation % 2];
  shared->enabled = self->settings->serial != 0;
  shared->sample_every = self->settings->sample_every;
  shared->list_generation = self->list_generation + 1;
  g_strlcpy (shared->list, list, sizeof shared->list);
  record_generation (self, area->generation, shared);
}

static void
apply_shared (PerfFollower *self, gboolean ends_deviation)
{
  /* Not on the stack, where a coroutine may have little room. */
  g_autofree PerfSharedSettings *shared = g_new (PerfSharedSettings, 1);
  guint generation = perf_area_read_settings (self->area, shared);
  gboolean reopens = self->deviates || shared->list_generation != self->list_generation;
  PerfSink *sink = self->settings->sink;
  g_autoptr (GError) error = NULL;
  PerfEventList *list = NULL;

  if (self->deviates && !ends_deviation && shared->n_orders == self->n_orders)
    {
      self->generation = generation;
      return;
    }

  if (reopens && (list = perf_event_list_parse (shared->list, &error)) == NULL)
    perf_report_queue (
        g_strconcat ("A worker keeps its event list as it was: ", error->message, NULL));
  sink->announce (sink, perf_settings_change (self->settings, reopens ? &shared->enabled : NULL,
                                              list, &shared->sample_every));
  record_generation (self, generation, shared);
}

void
perf_follower_join_area (PerfFollower *self, PerfArea *area)
{
  self->area = area;
  self->deviates = TRUE;
  apply_shared (self, TRUE);
}

void
perf_follower_catch_up (PerfFollower *self)
{
  if (self->area != NULL && self->area->generation != self->generation)
    apply_shared (self, FALSE);
}

void
perf_follower_end_deviation (PerfFollower *self)
{
  if (self->deviates && self->area != NULL)
    apply_shared (self, TRUE);
}

static gboolean
lock_shared (PerfArea *area)
{
  for (guint i = 0; i < MAX_WRITER_NAPS; i++)
    {
      if (perf_robust_try (&area->settings_lock, NULL))
        return TRUE;
      g_usleep (WRITER_NAP_US);
    }
  return FALSE;
}

static void
publish_order (PerfFollower *self, PerfAuthor author, const PerfOrder *order)
{
  PerfArea *area = self->area;
  /* The change is not to be lost to a writer that is stopped, or a lock that is written over. */
  gboolean locked = lock_shared (area);
  guint generation = area->generation;
  PerfSharedSettings *next = &area->settings[(generation + 1) % 2];

  copy_settings (next, &area->settings[generation % 2]);
  if (order->enabled != NULL)
    next->enabled = *order->enabled != FALSE;
  if (order->list != NULL)
    g_strlcpy (next->list, order->list, sizeof next->list);
  if (order->sample_every != NULL)
    next->sample_every = *order->sample_every;
  next->list_generation += order->enabled != NULL || order->list != NULL;
  next->n_orders += author == PERF_AUTHOR_OPERATOR;

  /* If another process has written meanwhile, this one has yet to apply that. */
  if (generation == self->generation)
    record_generation (self, generation + 1, next);
  area->generation = generation + 1;
  if (locked)
    pthread_mutex_unlock (&area->settings_lock);
}

PerfChanges
perf_follower_change (PerfFollower *self,
                      PerfAuthor author,
                      const PerfOrder *order,
                      PerfEventList *list)
{
  PerfChanges changes;

  if (author == PERF_AUTHOR_OPERATOR)
    perf_follower_end_deviation (self);
  perf_follower_catch_up (self);

  /* Here first, so that this process's queries do not wait for the kernel to switch on. */
  changes = perf_settings_change (self->settings, order->enabled, list, order->sample_every);
  if (self->area != NULL && author != PERF_AUTHOR_CHILD)
    publish_order (self, author, order);
  else if (self->area != NULL && changes != 0)
    self->deviates = TRUE;
  return changes;
}

void
perf_follower_leave_notes (PerfFollower *self)
{
  g_autoptr (PerfEventSet) set = NULL;
  PerfArea *area = self->area;
  PerfNote *notes;

  /* Without an area the settings may be gone, since a query can outlive its counters. */
  if (area == NULL)
    return;

  set = perf_settings_dup_set (self->settings);
  if (self->deviates || area->generation != self->generation)
    set->has_news = FALSE;
  if (!set->has_news || !perf_robust_try (&area->notes_lock, NULL))
    return;

  set->has_news = FALSE;
  area->n_notes = 0;
  notes = perf_area_get_annex (area)->notes;
  if (perf_memory_populate (notes, set->n_events * sizeof *notes))
    {
      for (guint i = 0; i < set->n_events; i++)
        perf_note_take (&notes[i], set, i);
      area->notes_list_generation = self->list_generation;
      atomic_thread_fence (memory_order_release);
      area->n_notes = set->n_events;
    }
  area->notes_version++;
  pthread_mutex_unlock (&area->notes_lock);
}
