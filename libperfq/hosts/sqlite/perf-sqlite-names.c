/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sql-name-private.h"
#include "perf-sqlite-names-private.h"

/* 256 slots: twice the statements that Python keeps prepared. */
#define SLOT_BITS 8
/* For each connection. */
#define MAX_CACHE_BYTES (1 << 20)

typedef struct
{
  gsize size;
  const char *name; /* after the SQL, in the same block */
  char sql[];
} Entry;

struct _PerfSqliteNames
{
  const sqlite3_api_routines *api;
  sqlite3 *db;
  Entry *slots[1 << SLOT_BITS]; /* (owned) */
  gsize size;
  char scratch[PERF_SQL_NAME_MAX + 1];
};

PerfSqliteNames *
perf_sqlite_names_new (const sqlite3_api_routines *api, sqlite3 *db)
{
  PerfSqliteNames *self = g_new0 (PerfSqliteNames, 1);

  self->api = api;
  self->db = db;
  return self;
}

void
perf_sqlite_names_free (PerfSqliteNames *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->slots); i++)
    g_free (self->slots[i]);
  g_free (self);
}

static gboolean
has_column (const char *table, const char *column, gpointer data)
{
  PerfSqliteNames *self = data;
  const sqlite3_api_routines *api = self->api;

  if (api->table_column_metadata == NULL)
    return FALSE;
  if (api->table_column_metadata (self->db, NULL, table, column, NULL, NULL, NULL, NULL, NULL) ==
      SQLITE_OK)
    return TRUE;

  /* A look-up that succeeds clears the message, which the host would take for its own. */
  api->table_column_metadata (self->db, "main", "sqlite_master", NULL, NULL, NULL, NULL, NULL,
                              NULL);
  return FALSE;
}

const char *
perf_sqlite_names_get (PerfSqliteNames *self, const char *sql)
{
  /* The address picks a slot without reading the text. It proves nothing, since it is reused. */
  guint32 hash = (guint32) ((guintptr) sql >> 4) * 0x9e3779b1U;
  Entry **slot = &self->slots[hash >> (32 - SLOT_BITS)];
  gsize name_size;
  gsize sql_size;

  if (G_LIKELY (*slot != NULL && strcmp ((*slot)->sql, sql) == 0))
    return (*slot)->name;

  name_size = perf_sql_name (sql, has_column, self, self->scratch) + 1;
  sql_size = strlen (sql) + 1;
  self->size -= *slot != NULL ? (*slot)->size : 0;
  g_clear_pointer (slot, g_free);
  if (sql_size + name_size <= MAX_CACHE_BYTES - self->size)
    {
      *slot = g_malloc (sizeof (Entry) + sql_size + name_size);
      (*slot)->size = sql_size + name_size;
      self->size += (*slot)->size;
      memcpy ((*slot)->sql, sql, sql_size);
      (*slot)->name = memcpy ((*slot)->sql + sql_size, self->scratch, name_size);
    }

  return self->scratch;
}
