/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the postmaster does when it loads the module. */

#include "perf-pg-private.h"

#include <storage/ipc.h>
#include <storage/lwlock.h>

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init (void);

PerfEventsCounters *perf_pg_counters;
PerfEventsCounters *perf_pg_private_counters;

static shmem_request_hook_type next_request;
static shmem_startup_hook_type next_startup;

void
perf_pg_require_preload (void)
{
  if (perf_pg_counters == NULL)
    ereport (ERROR, (errcode (ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                     errmsg ("perfq must be loaded via shared_preload_libraries"),
                     errhint ("Add it there in postgresql.conf, and restart the server.")));
}

static void
request_memory (void)
{
  if (next_request != NULL)
    next_request ();
  perf_pg_record_request_memory ();
  perf_pg_sums_request_memory ();
  perf_pg_parallel_request_memory ();

  /* Every module is loaded by now, so these hooks are the outermost whatever the order.
   * pg_stat_statements clears a utility statement's id for those inside its own. */
  perf_pg_hooks_install ();
  perf_pg_queryid_install ();
}

static void
start_memory (void)
{
  if (next_startup != NULL)
    next_startup ();
  LWLockAcquire (AddinShmemInitLock, LW_EXCLUSIVE);
  perf_pg_record_start_memory ();
  perf_pg_sums_start_memory ();
  perf_pg_parallel_start_memory ();
  LWLockRelease (AddinShmemInitLock);
}

static PerfEventsCounters *
declare_events (PerfEventsCounters *counters)
{
  g_autoptr (GPtrArray) events = perfq_parse_event_list ("postgresql", NULL);

  for (guint i = 0; i < events->len; i++)
    perf_events_counters_declare_event (counters, perf_event_info_get_name (events->pdata[i]), NULL,
                                        NULL, NULL);
  return counters;
}

void
_PG_init (void)
{
  if (!process_shared_preload_libraries_in_progress)
    return;

  perf_pg_counters = declare_events (perf_events_counters_get_default ());
  perf_pg_private_counters = declare_events (perf_events_counters_new ());
  perf_pg_settings_define ();
  perf_pg_relay_register ();
  perf_pg_parallel_watch_workers ();
  perf_pg_descriptors_rehearse ();

  next_request = shmem_request_hook;
  shmem_request_hook = request_memory;
  next_startup = shmem_startup_hook;
  shmem_startup_hook = start_memory;
}
