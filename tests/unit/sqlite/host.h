/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A C host with the extension. Its SQL function touch(n) causes exactly n page faults. */

#pragma once

#include <perfq-sqlite.h>

typedef struct
{
  sqlite3 *db;
} Fixture;

void start_host (int *argc, char ***argv);
void add_test (const char *path, void (*test) (Fixture *, gconstpointer));

/* It has the table “three”, of three rows. */
sqlite3 *open_database (const char *path);

void touch_pages (gsize n_pages);
void run (sqlite3 *db, const char *sql);
sqlite3_stmt *prepare (sqlite3 *db, const char *sql);
/* Expects a row, and returns stmt. */
gpointer step (gpointer stmt);

void assert_answer (sqlite3 *db, const char *sql, const char *expected);
/* Checks each run of a statement in the log, in hundreds of faults: SQLite's own allocations
 * cause a few more. */
void assert_hundreds (sqlite3 *db, const char *name, const char *expected);
