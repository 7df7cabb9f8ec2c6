/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Connecting and disconnecting. */

#include "base/perf-report-private.h"
#include "bus/perf-upkeep-private.h"
#include "perf-error.h"
#include <errno.h>

/* Far more than a thread needs to start or to end, unless it is stuck in the host's log handler. */
#define THREAD_US (5 * G_TIME_SPAN_SECOND)
#define RUN_SYNC_US (5 * G_TIME_SPAN_SECOND)

#define STUCK_MESSAGE "The last connection's thread has not ended. A log handler is blocking it"

/* Whether the results in the area may have no process left to deliver them. */
static gboolean
has_orphans (PerfClient *self)
{
  PerfArea *area;
  gboolean found;

  perf_follower_lock (&self->follower);
  area = self->area;
  found = self->mode == PERF_CLIENT_CONNECTED && area != NULL &&
          perf_upkeep_reap_relay (self) >= PERF_RELAY_ENDED &&
          perf_ledger_find_waiting (area) != 0 &&
          (area->leaving || !perf_robust_is_held (&area->relay_lock));
  perf_follower_unlock (&self->follower);
  return found;
}

/* Needs @connecting. FALSE if the relay is stuck, which keeps it and the area in place. */
static gboolean
end_connection (PerfClient *self, gint64 deliver_by, gint64 end_by, gboolean is_exit)
{
  gboolean was_stuck = self->mode == PERF_CLIENT_IDLE;
  PerfRelay *relay;
  gboolean ended;

  if (has_orphans (self))
    perf_client_sync_until (self, deliver_by, NULL);

  perf_follower_lock (&self->follower);
  perf_upkeep_stop (self);
  /* A signal handler that exits may have interrupted this thread's own writing. */
  if (!is_exit && self->area != NULL)
    perf_queue_set_area (&self->queue, NULL);
  perf_upkeep_reap_relay (self);
  if ((relay = self->relay) != NULL)
    perf_relay_stop (relay, deliver_by);
  perf_follower_unlock (&self->follower);

  if (relay != NULL && !was_stuck)
    perf_relay_await (relay, PERF_RELAY_ENDED, end_by);

  perf_follower_lock (&self->follower);
  ended = perf_upkeep_reap_relay (self) >= PERF_RELAY_ENDED;
  if (ended && self->area != NULL)
    perf_upkeep_leave_area (self);
  perf_upkeep_set_failure (self,
                           ended ? NULL
                                 : g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                                                "The application has disconnected from perfqd"));
  perf_follower_unlock (&self->follower);
  return ended;
}

static gboolean
end_connection_now (PerfClient *self)
{
  gint64 now = g_get_monotonic_time ();

  return end_connection (self, now + PERF_LAST_RESULTS_US, now + THREAD_US, FALSE);
}

static void
lock_connecting (PerfClient *self)
{
  perf_cancel_block ();
  pthread_mutex_lock (&self->connecting);
}

static void
unlock_connecting (PerfClient *self)
{
  pthread_mutex_unlock (&self->connecting);
  perf_cancel_unblock ();
}

void
perf_client_disconnect (PerfClient *self)
{
  lock_connecting (self);
  end_connection_now (self);
  unlock_connecting (self);
}

gboolean
perf_client_close (PerfClient *self)
{
  gboolean ended;

  lock_connecting (self);
  ended = end_connection_now (self);
  self->closed = TRUE;
  unlock_connecting (self);
  return ended;
}

void
perf_client_exit (PerfClient *self, gint64 deadline)
{
  if (self->mode == PERF_CLIENT_IDLE || pthread_mutex_trylock (&self->connecting) != 0)
    return;
  if (perf_mutex_lock_by (&self->follower.lock, deadline))
    {
      pthread_mutex_unlock (&self->follower.lock);
      end_connection (self, deadline, deadline, TRUE);
    }
  self->closed = TRUE;
  pthread_mutex_unlock (&self->connecting);
}

static char *
choose_name (const char *app_name)
{
  /* Whoever starts a privileged program must not choose whom it speaks for. */
  const char *variable = secure_getenv ("PERFQ_APP");

  if (variable != NULL && *variable != '\0')
    return perf_text_repair (variable);
  if (app_name == NULL)
    app_name = g_get_prgname ();
  return perf_text_repair (app_name != NULL ? app_name : program_invocation_short_name);
}

/* Needs @connecting. */
static gboolean
begin_connection (PerfClient *self,
                  PerfClientMode mode,
                  const char *app_name,
                  const char *bus,
                  GError **error)
{
  g_autofree char *name = choose_name (app_name);
  PerfAddress address;

  if (!perf_address_resolve (&address, bus, error))
    return FALSE;

  /* The first use of a quark takes a lock, which a child could find held. */
  (void) (G_IO_ERROR + G_FILE_ERROR + G_NUMBER_PARSER_ERROR + PERF_ERROR);

  perf_follower_lock (&self->follower);
  g_strlcpy (self->identity.name, name, sizeof self->identity.name);
  self->identity.address = address;
  self->n_connections++;
  self->mode = mode;
  self->lacks_area = TRUE;
  perf_upkeep_mend (self, TRUE);

  /* A child that is forked next must not take the relay for dead. */
  if (self->relay != NULL)
    {
      perf_relay_await (self->relay, PERF_RELAY_RUNNING, g_get_monotonic_time () + THREAD_US);
      perf_upkeep_mend (self, TRUE);
    }
  perf_follower_unlock (&self->follower);
  return TRUE;
}

void
perf_client_connect (PerfClient *self, PerfClientMode mode, const char *app_name, const char *bus)
{
  gboolean is_run = perf_address_get_run_bus () != NULL && mode == PERF_CLIENT_CONNECTED;
  g_autoptr (GError) error = NULL;

  lock_connecting (self);
  /* The whole of a run is one application, whatever its processes ask for. */
  if (!self->is_guest && (!is_run || self->mode == PERF_CLIENT_IDLE))
    {
      /* While a run is awaited there is nothing to end, and other threads must go on waiting. */
      if (!self->awaits_run && !end_connection_now (self))
        g_set_error_literal (&error, G_IO_ERROR, G_IO_ERROR_BUSY, STUCK_MESSAGE);
      else if (!self->closed && !begin_connection (self, mode, app_name, bus, &error))
        {
          perf_follower_lock (&self->follower);
          perf_upkeep_set_failure (self, g_error_copy (error));
          perf_follower_unlock (&self->follower);
        }
      else if (is_run && !self->is_guest)
        perf_client_sync_until (self, g_get_monotonic_time () + RUN_SYNC_US, NULL);
    }
  self->awaits_run = FALSE;
  if (self->mode == PERF_CLIENT_IDLE)
    self->lacks_area = FALSE;
  unlock_connecting (self);

  if (error != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED))
    perf_report_queue (g_strdup_printf ("Results will not be sent to perfqd. %s.", error->message));
  perf_report_flush ();
}
