/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "demo-database.h"

#include "demo-signals.h"

/* Long enough for another program's ordinary transaction. */
#define BUSY_TIMEOUT_MS 5000
/* About a millisecond of SQLite's virtual machine. */
#define STEPS_PER_SIGNAL_CHECK 50000

struct _DemoDatabase
{
  char *path;           /* (owned) */
  sqlite3 *main;        /* (owned) */
  GAsyncQueue *readers; /* (owned) the idle ones */
  gboolean has_state;   /* the main connection sees what no other can */
  gboolean reads_state; /* the statement being prepared asks about earlier ones */
};

static int
should_interrupt (void *unused)
{
  return demo_signals_get_caught ();
}

static void
close_connection (gpointer db)
{
  sqlite3_close (db);
}

static sqlite3 *
open_connection (const char *path, GError **error)
{
  sqlite3 *db = NULL;
  int status = sqlite3_open_v2 (path, &db,
                                SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, NULL);

  /* SQLite looks at the file only when a statement needs it. */
  if (status == SQLITE_OK)
    {
      sqlite3_busy_timeout (db, BUSY_TIMEOUT_MS);
      status = sqlite3_exec (db, "PRAGMA schema_version", NULL, NULL, NULL);
    }

  if (status != SQLITE_OK)
    {
      int code = status == SQLITE_CANTOPEN ? sqlite3_system_errno (db) : 0;

      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot open the database %s: %s", path,
                   code != 0 ? g_strerror (code) : sqlite3_errmsg (db));
      sqlite3_close (db);
      return NULL;
    }

  sqlite3_progress_handler (db, STEPS_PER_SIGNAL_CHECK, should_interrupt, NULL);
  return db;
}

/* An authoriser that allows everything: it is how SQLite tells what a statement uses. */
static int
watch_for_state (void *data,
                 int action,
                 const char *first,
                 const char *second,
                 const char *schema,
                 const char *trigger)
{
  static const char *const functions[] = { "changes", "last_insert_rowid", "total_changes", NULL };
  DemoDatabase *self = data;

  if (action == SQLITE_PRAGMA || action == SQLITE_ATTACH || g_strcmp0 (schema, "temp") == 0)
    self->has_state = TRUE;
  else if (action == SQLITE_FUNCTION && g_strv_contains (functions, second))
    self->reads_state = TRUE;

  return SQLITE_OK;
}

DemoDatabase *
demo_database_open (const char *path, GError **error)
{
  g_autoptr (DemoDatabase) self = g_new0 (DemoDatabase, 1);

  /* A shared cache, since a script's ATTACH and VACUUM INTO must reach real files. */
  self->path = g_strdup (path != NULL ? path : "file:scratch?mode=memory&cache=shared");
  self->readers = g_async_queue_new_full (close_connection);
  self->main = open_connection (self->path, error);
  if (self->main == NULL)
    return NULL;

  /* Such as ":memory:", which is another database on each connection. */
  self->has_state = path != NULL && !g_str_equal (path, DEMO_DATABASE_PARALLEL) &&
                    *sqlite3_db_filename (self->main, "main") == '\0';
  sqlite3_set_authorizer (self->main, watch_for_state, self);

  return g_steal_pointer (&self);
}

void
demo_database_free (DemoDatabase *self)
{
  g_async_queue_unref (self->readers);
  sqlite3_close (self->main);
  g_free (self->path);
  g_free (self);
}

sqlite3 *
demo_database_get_main (DemoDatabase *self)
{
  return self->main;
}

int
demo_database_prepare (DemoDatabase *self,
                       const char *sql,
                       sqlite3_stmt **stmt,
                       const char **tail,
                       gboolean *independent)
{
  int status;

  self->reads_state = FALSE;
  status = sqlite3_prepare_v2 (self->main, sql, -1, stmt, tail);

  /* BEGIN and its kin count as read-only too, but have no columns. */
  *independent = sqlite3_stmt_readonly (*stmt) && sqlite3_column_count (*stmt) > 0 &&
                 sqlite3_get_autocommit (self->main) && !self->has_state && !self->reads_state;

  return status;
}

sqlite3 *
demo_database_take_reader (DemoDatabase *self, GError **error)
{
  sqlite3 *reader = g_async_queue_try_pop (self->readers);

  return reader != NULL ? reader : open_connection (self->path, error);
}

void
demo_database_return_reader (DemoDatabase *self, sqlite3 *reader)
{
  g_async_queue_push_front (self->readers, reader);
}
