/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The background worker that talks to perfqd for the whole cluster. */

#include "perf-pg-private.h"

#include <postmaster/bgworker.h>
#include <signal.h>
#include <storage/ipc.h>
#include <storage/pmsignal.h>
#include <sys/prctl.h>

PGDLLEXPORT void perf_pg_relay_main (Datum unused);

static GCancellable *cancellable;

static void
stop_relay (SIGNAL_ARGS)
{
  int error_number = errno;

  g_cancellable_cancel (cancellable);
  errno = error_number;
}

void
perf_pg_relay_main (Datum unused)
{
  cancellable = g_cancellable_new ();
  pqsignal (SIGTERM, stop_relay);

  /* The relay waits on no latch, so this is how it learns of the postmaster's death. */
  prctl (PR_SET_PDEATHSIG, SIGTERM);
  BackgroundWorkerUnblockSignals ();
  if (PostmasterIsAliveInternal ())
    perf_events_counters_run_relay (perf_pg_counters, cancellable);

  /* Any other status would keep the postmaster from starting it again. */
  proc_exit (1);
}

void
perf_pg_relay_register (void)
{
  BackgroundWorker worker = {
    .bgw_name = "perfq relay",
    .bgw_type = "perfq relay",
    .bgw_flags = BGWORKER_SHMEM_ACCESS,
    .bgw_start_time = BgWorkerStart_PostmasterStart,
    .bgw_restart_time = 1,
    .bgw_library_name = "perfq",
    .bgw_function_name = "perf_pg_relay_main",
  };

  perf_events_counters_prepare_service (perf_pg_counters, perf_pg_app, perf_pg_bus);
  if (perf_events_counters_is_connected (perf_pg_counters))
    RegisterBackgroundWorker (&worker);
}
