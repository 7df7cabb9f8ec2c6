/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sqlite-private.h"

/* The first with sqlite3_db_name(), and with a retry that does not announce its statement anew. */
#define MIN_SQLITE_VERSION 3039000

SQLITE_EXTENSION_INIT1

static GMutex mutex;
static GHashTable *tracers; /* (mutex) by connection */

static void
on_connection_closed (gpointer tracer)
{
  g_mutex_lock (&mutex);
  g_hash_table_remove (tracers, perf_sqlite_tracer_get_db (tracer));
  g_mutex_unlock (&mutex);

  perf_sqlite_tracer_free (tracer);
}

static PerfSqliteTracer *
find_or_add_tracer (sqlite3 *db, gboolean *added)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  PerfSqliteTracer *tracer = g_hash_table_lookup (tracers, db);

  *added = tracer == NULL;
  if (*added)
    {
      tracer = perf_sqlite_tracer_new (db);
      g_hash_table_insert (tracers, db, tracer);
    }

  return tracer;
}

static int
equip_connection (sqlite3 *db, PerfSqliteTracer *tracer)
{
  /* A destructor is the only word of a close that outlasts a replaced hook. It is on a collation
   * that nothing can use, since a host may well remove the functions or the tables. */
  int status =
      sqlite3_create_collation_v2 (db, "perfq", SQLITE_UTF8, tracer, NULL, on_connection_closed);

  if (status != SQLITE_OK)
    on_connection_closed (tracer);
  if (status == SQLITE_OK)
    status = perf_sqlite_add_functions (db);

  return status == SQLITE_OK ? perf_sqlite_add_tables (tracer) : status;
}

int
sqlite3_perfqsqlite_init (sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
  static gsize started;
  PerfSqliteTracer *tracer;
  gboolean added;
  int status = SQLITE_OK;

  g_return_val_if_fail (api != NULL, SQLITE_MISUSE);

  if (api->libversion_number () < MIN_SQLITE_VERSION || api->trace_v2 == NULL)
    {
      *message = api->mprintf ("perfq needs SQLite 3.39 or later, with tracing; this is %s",
                               api->libversion ());
      return SQLITE_ERROR;
    }

  if (g_once_init_enter (&started))
    {
      SQLITE_EXTENSION_INIT2 (api);
      tracers = g_hash_table_new (NULL, NULL);
      g_once_init_leave (&started, TRUE);
    }

  if (api != sqlite3_api)
    {
      *message =
          api->mprintf ("perfq is already loaded into another copy of SQLite in this process");
      return SQLITE_ERROR;
    }

  perf_sqlite_start ();
  tracer = find_or_add_tracer (db, &added);
  if (added)
    status = equip_connection (db, tracer);

  if (status == SQLITE_OK)
    perf_sqlite_tracer_hook (tracer);
  else
    *message = sqlite3_mprintf ("%s", sqlite3_errmsg (db));

  return status;
}
