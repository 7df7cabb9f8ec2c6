/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>
#include <sqlite3.h>

/* A query log, open for reading. Its users keep to the documented views. */
typedef struct
{
  char *path;      /* (owned) for messages */
  sqlite3 *sqlite; /* (owned) */
  char *log_id;    /* (owned) */
  gint64 last_id;  /* when it was opened; later rows are not read */

  sqlite3_stmt *info; /* (owned) */
  guint n_mapping_faults;
} PqLogFile;

PqLogFile *pq_log_file_open (const char *path, GError **error);

/* Brings @last_id up to date. */
gboolean pq_log_file_refresh (PqLogFile *self, GError **error);

void pq_log_file_free (PqLogFile *self);

/* Takes a finished log out of WAL mode, so that it can be read in a read-only folder, and reading
 * leaves no files beside it. One that is still in use stays as it is. */
void pq_log_file_seal (const char *path);

sqlite3_stmt *pq_log_file_prepare (PqLogFile *self, const char *sql, GError **error);

/* Resets @statement, and returns FALSE if its last step failed or the log was emptied. */
gboolean pq_log_file_finish (PqLogFile *self, sqlite3_stmt *statement, GError **error);

static inline const char *
pq_column_text (sqlite3_stmt *statement, int column)
{
  const char *text = (const char *) sqlite3_column_text (statement, column);

  return text != NULL ? text : "";
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqLogFile, pq_log_file_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)
