/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>
#include <sqlite3.h>

G_BEGIN_DECLS

/**
 * sqlite3_perfqsqlite_init:
 *
 * The extension's entry point, for SQLite to call.
 */
PERFQ_EXPORT
int sqlite3_perfqsqlite_init (sqlite3 *db, char **message, const sqlite3_api_routines *api);

/**
 * perfq_sqlite_register:
 *
 * Makes each statement a query of the default counters, on every connection
 * that is opened from now on. It is inline so that it reaches the caller's
 * copy of SQLite, which may be compiled in.
 *
 * Returns: an SQLite result code
 */
static inline int
perfq_sqlite_register (void)
{
  return sqlite3_auto_extension ((void (*) (void)) sqlite3_perfqsqlite_init);
}

G_END_DECLS
