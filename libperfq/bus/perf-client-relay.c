/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A relay on one of the host's own threads. */

#include "base/perf-report-private.h"
#include "bus/perf-upkeep-private.h"

static void
stop_relay (GCancellable *cancellable, gpointer data)
{
  PerfClient *self = data;

  perf_follower_lock (&self->follower);
  if (self->relay != NULL)
    perf_relay_stop (self->relay, g_get_monotonic_time () + PERF_LAST_RESULTS_US);
  perf_follower_unlock (&self->follower);
}

void
perf_client_run_relay (PerfClient *self, GCancellable *cancellable)
{
  PerfRelay *relay = NULL;
  gulong handler = 0;
  sigset_t all, old;

  /* A handler that runs only while the relay waits finds no lock held, and so can cancel. */
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &old);
  perf_cancel_block ();
  perf_follower_lock (&self->follower);
  perf_upkeep_mend (self, TRUE);
  if (self->mode == PERF_CLIENT_PREPARED && self->area != NULL && self->relay == NULL &&
      perf_upkeep_make_relay (self))
    relay = self->relay;
  perf_follower_unlock (&self->follower);
  perf_report_flush ();

  if (relay != NULL)
    {
      if (cancellable != NULL)
        handler = g_cancellable_connect (cancellable, G_CALLBACK (stop_relay), self, NULL);
      perf_relay_run (relay, &old);
      g_cancellable_disconnect (cancellable, handler);

      /* Otherwise another thread is disconnecting, and does this. */
      perf_follower_lock (&self->follower);
      if (self->mode == PERF_CLIENT_PREPARED)
        perf_upkeep_reap_relay (self);
      perf_follower_unlock (&self->follower);
    }
  perf_cancel_unblock ();
  pthread_sigmask (SIG_SETMASK, &old, NULL);
}
