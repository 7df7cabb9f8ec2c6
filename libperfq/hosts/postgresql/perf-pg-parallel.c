/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts parallel workers, and brings their parts to the leader's statement. */

#include "perf-pg-private.h"

#include <access/parallel.h>
#include <access/xact.h>
#include <storage/lwlock.h>
#include <storage/proc.h>
#include <storage/shmem.h>

#define TRANCHE "perfq parallel workers"
/* libperfq's limits. */
#define MAX_LIST_BYTES 4096
#define MAX_PART_BYTES 6144

/* One for each backend that may lead. */
typedef struct
{
  bool counts;
  int n_started;
  int n_ended;
  uint32 n_bytes;
  char list[MAX_LIST_BYTES + 1];
  char name[PERF_SQL_NAME_MAX + 1];
  char parts[2 * MAX_PART_BYTES]; /* each after its size */
} Tray;

static LWLock *lock;
static Tray *trays;

/* In a worker. */
static bool has_started;
static PerfQuery *part;
static PerfQuery *sign; /* has no result, and only shows "perfqctl ps" and "profile" the name */

void
perf_pg_parallel_request_memory (void)
{
  RequestAddinShmemSpace (mul_size (MaxBackends, sizeof (Tray)));
  RequestNamedLWLockTranche (TRANCHE, 1);
}

/* New shared memory is zeroed, and a tray that is never used is never touched. */
void
perf_pg_parallel_start_memory (void)
{
  bool found;

  lock = &GetNamedLWLockTranche (TRANCHE)->lock;
  trays = ShmemInitStruct (TRANCHE, mul_size (MaxBackends, sizeof (Tray)), &found);
}

static Tray *
get_tray (const PGPROC *leader)
{
  Assert (leader - ProcGlobal->allProcs < MaxBackends);
  return &trays[leader - ProcGlobal->allProcs];
}

/* With the lock. @query: (nullable) */
static void
empty_tray (Tray *tray, PerfQuery *query)
{
  uint32 size;

  for (uint32 at = 0; query != NULL && at < tray->n_bytes; at += sizeof size + size)
    {
      g_autoptr (GBytes) bytes = NULL;

      memcpy (&size, tray->parts + at, sizeof size);
      bytes = g_bytes_new_static (tray->parts + at + sizeof size, size);
      if (!perf_query_import (query, bytes, NULL))
        perf_query_import (query, NULL, NULL);
    }
  tray->n_bytes = 0;
}

/* In a leader. Most statements have no workers, and need not look at the tray. */
static bool has_invited;

void
perf_pg_parallel_invite (PerfQuery *query, const PerfPgName *name)
{
  g_autofree char *list = NULL;
  Tray *tray = get_tray (MyProc);

  /* Workers that are running belong to an outer statement. */
  if (IsInParallelMode () || (query == NULL && !tray->counts))
    return;

  if (query != NULL)
    list = perf_events_counters_dup_event_list (perf_pg_counters);
  LWLockAcquire (lock, LW_EXCLUSIVE);
  tray->counts = query != NULL;
  /* The tray's last backend may have left parts that nothing collected. */
  if (!has_invited)
    tray->n_started = tray->n_ended = tray->n_bytes = 0;
  /* A list that is cut would be another. With none of the leader's events, its result is partial.
   */
  if (list != NULL)
    strlcpy (tray->list, strlen (list) < sizeof tray->list ? list : "duration-time",
             sizeof tray->list);
  strlcpy (tray->name, name != NULL ? name->text : "", sizeof tray->name);
  LWLockRelease (lock);
  has_invited = true;
}

bool
perf_pg_parallel_collect (PerfQuery *query)
{
  Tray *tray;

  if (!has_invited || (tray = get_tray (MyProc))->n_started == 0 || IsInParallelMode ())
    return false;

  LWLockAcquire (lock, LW_EXCLUSIVE);
  empty_tray (tray, query);
  if (query != NULL && tray->n_ended < tray->n_started)
    perf_query_import (query, NULL, NULL);
  tray->n_started = tray->n_ended = 0;
  LWLockRelease (lock);
  return true;
}

static void
begin_part (Tray *tray)
{
  g_autofree char *list = NULL;
  g_autofree char *name = NULL;

  LWLockAcquire (lock, LW_EXCLUSIVE);
  if (tray->counts)
    {
      name = g_strdup (tray->name);
      list = g_strdup (tray->list);
      tray->n_started++;
    }
  LWLockRelease (lock);

  if (list == NULL || !perf_events_counters_set_event_list (perf_pg_private_counters, list, NULL))
    return;
  perf_events_counters_set_enabled (perf_pg_private_counters, TRUE);
  sign = perf_query_begin (perf_pg_counters, name);
  part = perf_query_new (perf_pg_private_counters, NULL, NULL);
  perf_query_enter (part);
}

static void
end_part (Tray *tray)
{
  g_autoptr (PerfQuery) query = g_steal_pointer (&part);
  g_autoptr (GBytes) bytes = NULL;
  uint32 size;

  perf_query_leave (query);
  perf_query_discard (sign);
  g_clear_pointer (&sign, perf_query_unref);
  LWLockAcquire (lock, LW_EXCLUSIVE);

  /* A statement may launch any number of workers, so one that finds no room takes the others in. */
  if (tray->n_bytes + sizeof size + MAX_PART_BYTES > sizeof tray->parts)
    empty_tray (tray, query);
  perf_query_end (query);
  bytes = perf_result_export (perf_query_get_result (query));
  size = g_bytes_get_size (bytes);

  if (size <= MAX_PART_BYTES)
    {
      memcpy (tray->parts + tray->n_bytes, &size, sizeof size);
      memcpy (tray->parts + tray->n_bytes + sizeof size, g_bytes_get_data (bytes, NULL), size);
      tray->n_bytes += sizeof size + size;
      tray->n_ended++;
    }
  LWLockRelease (lock);
}

/* A worker's first transaction is the one that connects it. That is before it restores its
 * leader's state, and also comes in an index build, which calls no hook of the executor's. */
static void
follow_worker (XactEvent event, void *unused)
{
  if (!IsParallelWorker () || MyProc->lockGroupLeader == NULL)
    return;

  if (!has_started && event == XACT_EVENT_PRE_COMMIT)
    {
      has_started = true;
      begin_part (get_tray (MyProc->lockGroupLeader));
    }
  else if (part != NULL && (event == XACT_EVENT_PARALLEL_PRE_COMMIT ||
                            event == XACT_EVENT_PARALLEL_ABORT || event == XACT_EVENT_ABORT))
    end_part (get_tray (MyProc->lockGroupLeader));
}

void
perf_pg_parallel_watch_workers (void)
{
  RegisterXactCallback (follow_worker, NULL);
}
