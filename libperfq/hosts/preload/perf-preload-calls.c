/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The functions of SQLite that this library stands in front of. */

#include "perf-preload-private.h"

#define CALLER __builtin_return_address (0)

/* Where one call goes. */
typedef struct
{
  const sqlite3_api_routines *api; /* NULL if the process has no SQLite */
  PerfConnection *counted;         /* (nullable) */
} Target;

static PERF_PRELOAD_THREAD_LOCAL unsigned n_prepares;

static inline Target
find_target (sqlite3 *db, const void *caller)
{
  PerfConnection *connection = perf_connection_find (db);
  PerfSqliteCopy *copy = NULL;

  if (connection == NULL)
    {
      copy = perf_sqlite_copy_find (caller);
      connection = perf_connection_adopt (copy, db);
    }

  if (connection != NULL)
    return (Target){ &connection->copy->api, connection->stepper != NULL ? connection : NULL };
  return (Target){ copy != NULL ? &copy->api : NULL, NULL };
}

/* sqlite3_db_handle() cannot be called before it is known which copy to ask. In every SQLite it
 * returns the statement's first member. That is only looked up, or given back to SQLite. */
static inline sqlite3 *
get_database (sqlite3_stmt *stmt)
{
  return stmt != NULL ? *(sqlite3 **) stmt : NULL;
}

int
sqlite3_open (const char *path, sqlite3 **db)
{
  PerfOpening opening;

  if (!perf_opening_begin (&opening, CALLER, db))
    return SQLITE_CANTOPEN;
  return perf_opening_end (&opening, opening.copy->api.open (path, db), db);
}

int
sqlite3_open16 (const void *path, sqlite3 **db)
{
  PerfOpening opening;

  if (!perf_opening_begin (&opening, CALLER, db))
    return SQLITE_CANTOPEN;
  return perf_opening_end (&opening, opening.copy->api.open16 (path, db), db);
}

int
sqlite3_open_v2 (const char *path, sqlite3 **db, int flags, const char *vfs)
{
  PerfOpening opening;

  if (!perf_opening_begin (&opening, CALLER, db))
    return SQLITE_CANTOPEN;
  return perf_opening_end (&opening, opening.copy->api.open_v2 (path, db, flags, vfs), db);
}

static bool
begin_prepare (Target *target, sqlite3 *db, const void *caller)
{
  *target = find_target (db, caller);
  n_prepares++;
  if (target->counted != NULL)
    target->counted->funcs->begin_prepare (target->counted->stepper);
  return target->api != NULL;
}

static int
end_prepare (const Target *target, int status, sqlite3_stmt **stmt)
{
  if (target->counted != NULL)
    target->counted->funcs->end_prepare (target->counted->stepper,
                                         status == SQLITE_OK ? *stmt : NULL);
  return status;
}

int
sqlite3_prepare (sqlite3 *db, const char *sql, int size, sqlite3_stmt **stmt, const char **tail)
{
  Target target;

  if (!begin_prepare (&target, db, CALLER))
    return SQLITE_MISUSE;
  return end_prepare (&target, target.api->prepare (db, sql, size, stmt, tail), stmt);
}

int
sqlite3_prepare_v2 (sqlite3 *db, const char *sql, int size, sqlite3_stmt **stmt, const char **tail)
{
  Target target;

  if (!begin_prepare (&target, db, CALLER))
    return SQLITE_MISUSE;
  return end_prepare (&target, target.api->prepare_v2 (db, sql, size, stmt, tail), stmt);
}

int
sqlite3_prepare_v3 (sqlite3 *db,
                    const char *sql,
                    int size,
                    unsigned flags,
                    sqlite3_stmt **stmt,
                    const char **tail)
{
  Target target;

  if (!begin_prepare (&target, db, CALLER))
    return SQLITE_MISUSE;
  return end_prepare (&target, target.api->prepare_v3 (db, sql, size, flags, stmt, tail), stmt);
}

int
sqlite3_prepare16 (sqlite3 *db, const void *sql, int size, sqlite3_stmt **stmt, const void **tail)
{
  Target target;

  if (!begin_prepare (&target, db, CALLER))
    return SQLITE_MISUSE;
  return end_prepare (&target, target.api->prepare16 (db, sql, size, stmt, tail), stmt);
}

int
sqlite3_prepare16_v2 (sqlite3 *db,
                      const void *sql,
                      int size,
                      sqlite3_stmt **stmt,
                      const void **tail)
{
  Target target;

  if (!begin_prepare (&target, db, CALLER))
    return SQLITE_MISUSE;
  return end_prepare (&target, target.api->prepare16_v2 (db, sql, size, stmt, tail), stmt);
}

int
sqlite3_prepare16_v3 (sqlite3 *db,
                      const void *sql,
                      int size,
                      unsigned flags,
                      sqlite3_stmt **stmt,
                      const void **tail)
{
  Target target;

  if (!begin_prepare (&target, db, CALLER))
    return SQLITE_MISUSE;
  return end_prepare (&target, target.api->prepare16_v3 (db, sql, size, flags, stmt, tail), stmt);
}

int
sqlite3_step (sqlite3_stmt *stmt)
{
  Target target = find_target (get_database (stmt), CALLER);

  if (target.counted != NULL)
    return target.counted->funcs->step (target.counted->stepper, stmt);
  return target.api != NULL ? target.api->step (stmt) : SQLITE_MISUSE;
}

int
sqlite3_reset (sqlite3_stmt *stmt)
{
  Target target;

  if (stmt == NULL)
    return SQLITE_OK;

  target = find_target (get_database (stmt), CALLER);
  if (target.counted != NULL)
    target.counted->funcs->before_reset (target.counted->stepper, stmt);
  return target.api != NULL ? target.api->reset (stmt) : SQLITE_MISUSE;
}

int
sqlite3_finalize (sqlite3_stmt *stmt)
{
  Target target;

  if (stmt == NULL)
    return SQLITE_OK;

  target = find_target (get_database (stmt), CALLER);
  if (target.counted != NULL)
    target.counted->funcs->before_finalize (target.counted->stepper, stmt);
  return target.api != NULL ? target.api->finalize (stmt) : SQLITE_MISUSE;
}

/* A space is compiled, and runs nothing that the host could see. */
static PerfExecKind
find_exec_kind (PerfSqliteCopy *copy, sqlite3 *db)
{
  unsigned before = n_prepares;

  if (copy->exec_kind == PERF_EXEC_UNKNOWN &&
      copy->api.exec (db, " ", NULL, NULL, NULL) == SQLITE_OK)
    copy->exec_kind = n_prepares != before ? PERF_EXEC_OPEN : PERF_EXEC_CLOSED;
  return copy->exec_kind;
}

int
sqlite3_exec (sqlite3 *db, const char *sql, sqlite3_callback callback, void *data, char **message)
{
  Target target = find_target (db, CALLER);

  if (target.api == NULL)
    return SQLITE_MISUSE;
  if (target.counted != NULL && find_exec_kind (target.counted->copy, db) == PERF_EXEC_CLOSED)
    return perf_preload_exec (target.api, db, sql, callback, data, message);
  return target.api->exec (db, sql, callback, data, message);
}
