/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Waiting until perfqd has every result so far. */

#include "base/perf-report-private.h"
#include "bus/perf-upkeep-private.h"

typedef struct
{
  gint64 deadline;
  guint n_connections;
  guint ticket;
  gboolean begun;
  guint answered;
} Sync;

/* Needs the follower's lock. TRUE when it is over, with or without an error. */
static gboolean
advance_sync (PerfClient *self, Sync *sync, GError **error)
{
  gboolean is_first = !sync->begun;
  PerfArea *area;

  if (!is_first && (self->mode == PERF_CLIENT_IDLE || sync->n_connections != self->n_connections))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                   "The application has disconnected from perfqd");
      return TRUE;
    }

  perf_upkeep_mend (self, is_first || g_get_monotonic_time () >= self->retry_at);
  if (self->failure != NULL && (self->mode == PERF_CLIENT_IDLE || self->relay == NULL))
    *error = g_error_copy (self->failure);
  else if (self->mode == PERF_CLIENT_IDLE)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED,
                 "The application has not connected to perfqd");
  else if (self->is_guest && !perf_robust_is_held (&self->area->relay_lock))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                 "The “perfqctl run” that started this process has ended");
  if (*error != NULL)
    return TRUE;

  area = self->area;
  if (is_first)
    *sync = (Sync){ sync->deadline, self->n_connections, ++area->sync_requested, TRUE };
  sync->answered = area->sync_answered;
  if (!perf_ticket_is_reached (sync->answered, sync->ticket))
    {
      perf_bell_ring (&self->bell, area);
      return FALSE;
    }

  if (!perf_ticket_is_reached (area->sync_succeeded, sync->ticket))
    *error = perf_area_dup_failure (area);
  perf_follower_catch_up (&self->follower);
  return TRUE;
}

gboolean
perf_client_sync_until (PerfClient *self, gint64 deadline, GError **error)
{
  Sync sync = { deadline };
  GError *failure = NULL;

  for (;;)
    {
      PerfArea *area;
      gboolean is_over;
      gint64 now;

      perf_follower_lock (&self->follower);
      is_over = advance_sync (self, &sync, &failure);
      area = self->area;
      perf_follower_unlock (&self->follower);

      if (is_over && failure == NULL)
        return TRUE;
      if (is_over)
        break;
      if ((now = g_get_monotonic_time ()) >= deadline)
        {
          failure = g_error_new (G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                                 "perfqd has not answered in time. It, the bus or the process that "
                                 "has the relay may be stopped");
          break;
        }
      perf_futex_wait (&area->sync_answered, sync.answered, MIN (deadline, now + PERF_GLANCE_US));
    }
  g_propagate_error (error, failure);
  return FALSE;
}

gboolean
perf_client_sync (PerfClient *self, guint timeout_ms, GError **error)
{
  gboolean answered;

  if (self->awaits_run)
    perf_client_mend (self);
  answered = perf_client_sync_until (
      self, g_get_monotonic_time () + timeout_ms * G_TIME_SPAN_MILLISECOND, error);
  perf_report_flush ();
  return answered;
}
