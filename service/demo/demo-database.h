/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>
#include <sqlite3.h>

/* The connections to one database: a main one, which holds the script's state (transactions,
 * temporary tables, pragmas), and readers for the statements that need none of it. */
typedef struct _DemoDatabase DemoDatabase;

/* A database in memory that several readers can scan at once, but that cannot attach a file. */
#define DEMO_DATABASE_PARALLEL "file:/parallel?vfs=memdb"

/* path: a file or URI, or NULL for an empty database in memory. */
DemoDatabase *demo_database_open (const char *path, GError **error);
void demo_database_free (DemoDatabase *self);

sqlite3 *demo_database_get_main (DemoDatabase *self);

/* sqlite3_prepare() on the main connection. independent: whether a reader would give the same
 * result. */
int demo_database_prepare (DemoDatabase *self,
                           const char *sql,
                           sqlite3_stmt **stmt,
                           const char **tail,
                           gboolean *independent);

/* For any thread. */
sqlite3 *demo_database_take_reader (DemoDatabase *self, GError **error);
void demo_database_return_reader (DemoDatabase *self, sqlite3 *reader);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (DemoDatabase, demo_database_free)
