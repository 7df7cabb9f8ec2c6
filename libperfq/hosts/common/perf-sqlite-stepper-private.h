/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What libperfq-preload.so and libperfq-sqlite.so know of each other. The first has no GLib. */

#pragma once

#include <sqlite3ext.h>

/* Counts one connection's statements from around the host's calls, with no hook. */
typedef struct _PerfSqliteStepper PerfSqliteStepper;

/* Takes a reference to a PerfQuery that has ended. */
typedef void (*PerfSqliteResultFunc) (void *data, void *query);

typedef struct
{
  const char *version; /* both must be of one release */

  /* api has only the members that the preload library looks up. */
  PerfSqliteStepper *(*create) (const sqlite3_api_routines *api, sqlite3 *db);
  void (*destroy) (PerfSqliteStepper *self);
  void (*watch) (PerfSqliteStepper *self, PerfSqliteResultFunc func, void *data);

  /* These come in pairs. stmt is NULL if nothing was compiled. */
  void (*begin_prepare) (PerfSqliteStepper *self);
  void (*end_prepare) (PerfSqliteStepper *self, sqlite3_stmt *stmt);

  /* This one calls SQLite itself. */
  int (*step) (PerfSqliteStepper *self, sqlite3_stmt *stmt);

  void (*before_reset) (PerfSqliteStepper *self, sqlite3_stmt *stmt);
  void (*before_finalize) (PerfSqliteStepper *self, sqlite3_stmt *stmt);
} PerfSqliteStepperFuncs;

/* In libperfq-sqlite.so. */
extern const PerfSqliteStepperFuncs perfq_private_stepper __attribute__ ((visibility ("default")));

/* In libperfq-preload.so. Returns whether it counts this connection, and if so has each of its
 * results given to func, which may be NULL. */
__attribute__ ((visibility ("default"))) int
perfq_private_preload_watch (sqlite3 *db, PerfSqliteResultFunc func, void *data);
