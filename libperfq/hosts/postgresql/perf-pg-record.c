/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns a result into the few bytes that the views keep. Events go by numbers that the whole
 * cluster shares. */

#include "perf-pg-private.h"

#include <catalog/pg_authid.h>
#include <storage/lwlock.h>
#include <storage/shmem.h>
#include <utils/acl.h>
#include <utils/builtins.h>

#define TRANCHE "perfq event names"

/* An event's number is where its name starts. Names are only ever added. */
typedef struct
{
  LWLock *lock;
  int n_used;
  char text[PG_UINT16_MAX];
} EventNames;

static EventNames *event_names;

/* The list of the last result, known by its first event. */
static PerfEventInfo *first_event; /* (owned) */
static int list_events[PERF_PG_MAX_EVENTS];

void
perf_pg_record_request_memory (void)
{
  RequestAddinShmemSpace (sizeof (EventNames));
  RequestNamedLWLockTranche (TRANCHE, 1);
}

void
perf_pg_record_start_memory (void)
{
  bool found;

  event_names = ShmemInitStruct (TRANCHE, sizeof *event_names, &found);
  if (found)
    return;
  event_names->lock = &GetNamedLWLockTranche (TRANCHE)->lock;
  event_names->n_used = 0;
}

const char *
perf_pg_get_event_name (uint16 event)
{
  return event_names->text + event;
}

/* With the lock. Returns -1 when there is no room. */
static int
number_event (const char *name)
{
  int size = (int) strlen (name) + 1;
  int event = 0;

  while (event < event_names->n_used && strcmp (event_names->text + event, name) != 0)
    event += (int) strlen (event_names->text + event) + 1;
  if (event < event_names->n_used)
    return event;
  if (event + size > (int) sizeof event_names->text)
    return -1;
  memcpy (event_names->text + event, name, size);
  event_names->n_used += size;
  return event;
}

static pg_noinline void
learn_list (PerfResult *result, guint n_events)
{
  bool fits = true;

  /* The operator may have changed it, which nothing else tells a backend. */
  if (first_event != NULL)
    perf_pg_descriptors_release ();
  g_set_object (&first_event, perf_result_get_event (result, 0));

  LWLockAcquire (event_names->lock, LW_EXCLUSIVE);
  for (guint i = 0; i < n_events; i++)
    {
      list_events[i] = number_event (perf_event_info_get_name (perf_result_get_event (result, i)));
      fits &= list_events[i] >= 0;
    }
  LWLockRelease (event_names->lock);

  if (!fits)
    ereport (LOG_SERVER_ONLY, (errmsg ("perfq has no room for the names of more events"),
                               errdetail ("Its views leave them out until the server restarts.")));
}

void
perf_pg_record_read (PerfPgRecord *self, PerfResult *result)
{
  guint n_events = Min (perf_result_get_n_events (result), PERF_PG_MAX_EVENTS);

  if (n_events > 0 && perf_result_get_event (result, 0) != first_event)
    learn_list (result, n_events);

  self->id = perf_result_get_id (result);
  self->parent_id = perf_result_get_parent_id (result);
  self->start_ns = perf_result_get_start_ns (result);
  self->wall_ns = perf_result_get_wall_ns (result);
  self->sample_every = perf_result_get_sample_every (result);
  self->n_counts = 0;
  for (guint i = 0; i < n_events; i++)
    {
      PerfEventFlags flags;
      guint64 value;
      PerfEventStatus status = perf_result_read_event (result, i, &value, &flags);

      if (list_events[i] >= 0)
        self->counts[self->n_counts++] = (PerfPgCount){ value, list_events[i], status, flags };
    }
}

void
perf_pg_show_statement (Oid userid, const char *name, Datum *name_value, bool *queryid_is_null)
{
  bool may_read =
      userid == GetUserId () || has_privs_of_role (GetUserId (), ROLE_PG_READ_ALL_STATS);

  *name_value = perf_pg_make_text (may_read ? name : "<insufficient privilege>");
  *queryid_is_null = !may_read;
}
