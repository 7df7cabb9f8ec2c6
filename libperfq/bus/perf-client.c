/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-client-private.h"

PerfClient *
perf_client_new (PerfSettings *settings)
{
  PerfClient *self = g_aligned_alloc0 (1, sizeof (PerfClient), _Alignof(PerfClient));

  self->follower.settings = settings;
  self->lacks_area = self->awaits_run = perf_address_get_run_bus () != NULL;
  pthread_mutex_init (&self->follower.lock, NULL);
  pthread_mutex_init (&self->connecting, NULL);
  return self;
}

void
perf_client_free (PerfClient *self)
{
  g_clear_pointer (&self->vacated, perf_area_free);
  g_clear_error (&self->failure);
  pthread_mutex_destroy (&self->follower.lock);
  pthread_mutex_destroy (&self->connecting);
  g_aligned_free (self);
}

PerfChanges
perf_client_change (PerfClient *self, const PerfOrder *order, PerfEventList *list)
{
  PerfChanges changes;

  perf_follower_lock (&self->follower);
  changes = perf_follower_change (
      &self->follower,
      self->founder == perf_fork_generation ? PERF_AUTHOR_FOUNDER : PERF_AUTHOR_CHILD, order, list);
  if (self->watched != NULL)
    perf_bell_nudge (&self->bell, self->area);
  perf_follower_unlock (&self->follower);
  return changes;
}

guint64
perf_client_get_n_dropped (PerfClient *self)
{
  guint64 n;

  perf_follower_lock (&self->follower);
  n = self->n_dropped_before + self->n_unplaced;
  if (self->area != NULL)
    n += perf_ledger_get_n_dropped (self->area);
  perf_follower_unlock (&self->follower);
  return n;
}
