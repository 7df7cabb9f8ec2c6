/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sqlite-table-private.h"

typedef struct
{
  sqlite3_vtab parent;
  const PerfSqliteTable *table;
  PerfSqliteTracer *tracer;
} Vtab;

typedef struct
{
  sqlite3_vtab_cursor parent;
  GPtrArray *rows; /* (owned) */
  guint index;
} Cursor;

static int
vtab_connect (sqlite3 *db,
              void *data,
              int argc,
              const char *const *argv,
              sqlite3_vtab **vtab,
              char **message)
{
  const Vtab *template = data;
  int status = sqlite3_declare_vtab (db, template->table->declaration);

  if (status == SQLITE_OK)
    *vtab = g_memdup2 (template, sizeof *template);

  return status;
}

static int
vtab_disconnect (sqlite3_vtab *vtab)
{
  g_free (vtab);
  return SQLITE_OK;
}

static int
vtab_best_index (sqlite3_vtab *vtab, sqlite3_index_info *info)
{
  return SQLITE_OK;
}

static int
cursor_open (sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
  *cursor = g_malloc0 (sizeof (Cursor));
  return SQLITE_OK;
}

static int
cursor_close (sqlite3_vtab_cursor *cursor)
{
  g_clear_pointer (&((Cursor *) cursor)->rows, g_ptr_array_unref);
  g_free (cursor);
  return SQLITE_OK;
}

static int
cursor_filter (sqlite3_vtab_cursor *cursor,
               int plan,
               const char *hint,
               int argc,
               sqlite3_value **argv)
{
  Cursor *self = (Cursor *) cursor;
  Vtab *vtab = (Vtab *) cursor->pVtab;
  g_autoptr (GError) error = NULL;

  /* The inner loop of a join rewinds for each outer row, and sees the same rows. */
  self->index = 0;
  if (self->rows == NULL)
    self->rows = vtab->table->dup_rows (vtab->tracer, &error);
  if (self->rows != NULL)
    return SQLITE_OK;

  vtab->parent.zErrMsg = sqlite3_mprintf ("%s", error->message);
  return SQLITE_ERROR;
}

static int
cursor_next (sqlite3_vtab_cursor *cursor)
{
  ((Cursor *) cursor)->index++;
  return SQLITE_OK;
}

static int
cursor_eof (sqlite3_vtab_cursor *cursor)
{
  Cursor *self = (Cursor *) cursor;

  return self->index >= self->rows->len;
}

static int
cursor_column (sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
  Cursor *self = (Cursor *) cursor;

  ((Vtab *) cursor->pVtab)->table->get_column (self->rows->pdata[self->index], column, context);
  return SQLITE_OK;
}

static int
cursor_rowid (sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
  *rowid = ((Cursor *) cursor)->index + 1;
  return SQLITE_OK;
}

static const sqlite3_module module = {
  .xConnect = vtab_connect,
  .xBestIndex = vtab_best_index,
  .xDisconnect = vtab_disconnect,
  .xOpen = cursor_open,
  .xClose = cursor_close,
  .xFilter = cursor_filter,
  .xNext = cursor_next,
  .xEof = cursor_eof,
  .xColumn = cursor_column,
  .xRowid = cursor_rowid,
};

int
perf_sqlite_table_add (const PerfSqliteTable *self, PerfSqliteTracer *tracer)
{
  Vtab *template = g_new0 (Vtab, 1);

  template->table = self;
  template->tracer = tracer;
  return sqlite3_create_module_v2 (perf_sqlite_tracer_get_db (tracer), self->name, &module,
                                   template, g_free);
}
