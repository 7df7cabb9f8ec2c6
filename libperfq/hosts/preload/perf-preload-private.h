/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* This library defines SQLite's functions, so it must export them, and they must not be macros. */
#define SQLITE_API __attribute__ ((visibility ("default")))
#define SQLITE_CORE

#include "perf-sqlite-stepper-private.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERF_PRELOAD_THREAD_LOCAL _Thread_local __attribute__ ((tls_model ("initial-exec")))

typedef struct
{
  uintptr_t start;
  uintptr_t end;
} PerfAddressRange;

typedef enum
{
  PERF_EXEC_UNKNOWN,
  PERF_EXEC_OPEN,   /* sqlite3_exec() prepares and steps through the dynamic linker, and so us */
  PERF_EXEC_CLOSED, /* it was linked with -Bsymbolic, or the like */
} PerfExecKind;

/* One copy of SQLite. A process has several when its modules bring their own. Never freed. */
typedef struct _PerfSqliteCopy PerfSqliteCopy;
struct _PerfSqliteCopy
{
  PerfSqliteCopy *next;
  sqlite3_api_routines api;
  PerfAddressRange code;
  bool can_count; /* it has every function that counting needs */
  _Atomic PerfExecKind exec_kind;
};

/* The copy that the code at this address would have called, were this library not there. NULL if
 * the process has none. */
PerfSqliteCopy *perf_sqlite_copy_find (const void *caller);

/* An open connection. These are reused and never freed, so that finding one takes no lock. */
typedef struct _PerfConnection PerfConnection;
struct _PerfConnection
{
  PerfConnection *next;
  _Atomic (sqlite3 *) db; /* NULL while it is spare */
  PerfSqliteCopy *copy;
  const PerfSqliteStepperFuncs *funcs;
  PerfSqliteStepper *stepper; /* (owned) NULL if the connection is not counted */
};

#define PERF_CONNECTION_BITS 10
extern _Atomic (PerfConnection *) perf_connections[1 << PERF_CONNECTION_BITS]
    __attribute__ ((visibility ("hidden")));

static inline _Atomic (PerfConnection *) *
perf_connection_get_bucket (const sqlite3 *db)
{
  return &perf_connections[(uint32_t) ((uintptr_t) db >> 4) * 0x9e3779b1U >>
                           (32 - PERF_CONNECTION_BITS)];
}

/* NULL for one that was opened by a call that did not come here. */
static inline PerfConnection *
perf_connection_find (const sqlite3 *db)
{
  PerfConnection *self = db != NULL ? *perf_connection_get_bucket (db) : NULL;

  while (self != NULL && self->db != db)
    self = self->next;
  return self;
}

/* For a connection that perf_connection_find() does not know. NULL unless the host has asked. */
PerfConnection *perf_connection_adopt (PerfSqliteCopy *copy, sqlite3 *db);

/* For a host that loads this library late, and points its calls here: the connections that it has
 * opened already are counted from their next call. */
SQLITE_API void perfq_private_preload_adopt (void);

/* One call of sqlite3_open() or its kin, which SQLite's automatic extensions may nest. */
typedef struct _PerfOpening PerfOpening;
struct _PerfOpening
{
  PerfOpening *outer;
  PerfSqliteCopy *copy;
};

/* Returns false if there is no SQLite to call. If it returns true, the second must follow. */
bool perf_opening_begin (PerfOpening *self, const void *caller, sqlite3 **db);
int perf_opening_end (PerfOpening *self, int status, sqlite3 **db);

/* sqlite3_exec() for a copy of the kind PERF_EXEC_CLOSED. */
int perf_preload_exec (const sqlite3_api_routines *api,
                       sqlite3 *db,
                       const char *sql,
                       sqlite3_callback callback,
                       void *data,
                       char **message);
