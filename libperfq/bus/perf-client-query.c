/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a query asks of the connection. */

#include "base/perf-report-private.h"
#include "bus/perf-upkeep-private.h"
#include "query/perf-thread-private.h"

static gboolean
has_new_settings (PerfClient *self)
{
  const PerfArea *area = self->watched;

  return area != NULL && area->generation != self->follower.generation;
}

void
perf_client_mend (PerfClient *self)
{
  gboolean is_due = g_get_monotonic_time () >= self->retry_at;
  PerfPause pause;

  if (!is_due && !has_new_settings (self))
    return;

  pause = perf_pause_begin ();
  if (self->awaits_run)
    perf_client_connect (self, PERF_CLIENT_CONNECTED, NULL, NULL);
  perf_follower_lock (&self->follower);
  perf_upkeep_mend (self, is_due);
  perf_follower_unlock (&self->follower);
  perf_report_flush ();
  perf_pause_end (&pause);
}

G_GNUC_NO_INLINE static void
leave_notes (PerfClient *self, PerfEventSet *set)
{
  if (set->retired)
    set->has_news = FALSE;
  else if (pthread_mutex_trylock (&self->follower.lock) == 0)
    {
      perf_follower_leave_notes (&self->follower);
      pthread_mutex_unlock (&self->follower.lock);
    }
}

void
perf_client_submit (PerfClient *self, const PerfResult *result, guint thread_index)
{
  PerfArea *area = atomic_load_explicit (&self->watched, memory_order_acquire);

  if (area == NULL)
    {
      if (G_UNLIKELY (self->mode != PERF_CLIENT_IDLE))
        self->n_unplaced++;
      return;
    }

  /* Before as well as after, in case this process is killed in between. */
  perf_bell_nudge (&self->bell, area);
  if (G_UNLIKELY (atomic_load_explicit (&result->set->has_news, memory_order_relaxed)))
    leave_notes (self, result->set);
  if (G_UNLIKELY (!perf_queue_push (&self->queue, result, thread_index)))
    self->n_unplaced++;
  perf_bell_nudge (&self->bell, area);
}
