/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>
#include <sqlite3.h>

#include "perfd-log-files.h"

#define PERFD_LOG_ERROR (perfd_log_error_quark ())

typedef enum
{
  PERFD_LOG_ERROR_PASSING, /* worth trying again: a lock, a full disk */
  PERFD_LOG_ERROR_REFUSED, /* not until the file has changed: corrupt, newer or not ours */
} PerfdLogError;

GQuark perfd_log_error_quark (void);

/* A connection to a file that is known to be a sound query log of our version.
 * After an error its functions do nothing, so a run of them needs one check. */
typedef struct
{
  sqlite3 *sqlite;        /* (owned) */
  GHashTable *statements; /* (owned) by the address of their text */
  GError *error;          /* (owned) (nullable) its message is the cause, without the path */
  char *log_id;           /* (owned) */
  PerfdLogFiles files;
} PerfdLogDb;

/* Makes the file if it is absent or empty. Anything else is only read until it has passed. */
void perfd_log_db_open (PerfdLogDb *self, const char *path);

/* Folds the WAL into the file, unless there is an error or one of the files was emptied. */
void perfd_log_db_close (PerfdLogDb *self);

/* A connection that is not open is sound. */
PerfdLogFilesState perfd_log_db_check_files (PerfdLogDb *self);

void perfd_log_db_check_version (PerfdLogDb *self);

/* @sql is a literal, prepared once. NULL after an error, which SQLite's binding functions take. */
sqlite3_stmt *perfd_log_db_prepare (PerfdLogDb *self, const char *sql);

/* Runs @statement, and gives the first @n_columns of its first row. FALSE without a row. */
gboolean
perfd_log_db_run (PerfdLogDb *self, sqlite3_stmt *statement, guint n_columns, gint64 *columns);

/* The first value that @sql gives, or 0. @argument is its ?1, if it has one. */
gint64 perfd_log_db_query (PerfdLogDb *self, const char *sql, gint64 argument);

/* Any number of statements, in sqlite3_mprintf()'s format. */
void perfd_log_db_exec (PerfdLogDb *self, const char *format, ...);

/* Takes note of an SQLite result code that is an error. */
void perfd_log_db_fail (PerfdLogDb *self, int code);

/* SQLite turns a sum that overflows into an inexact number. */
#define PERFD_LOG_ADD(column, value) column " = min(" column " + " value ", 0x7fffffffffffffff)"

/* SQLite's integers are signed. */
static inline void
perfd_log_bind_count (sqlite3_stmt *statement, int index, guint64 count)
{
  sqlite3_bind_int64 (statement, index, (gint64) MIN (count, G_MAXINT64));
}

static inline void
perfd_log_bind_text (sqlite3_stmt *statement, int index, const char *text)
{
  sqlite3_bind_text (statement, index, text, -1, SQLITE_STATIC);
}
