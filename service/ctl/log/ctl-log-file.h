/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <sqlite3.h>

#include "ctl-options.h"

/* The shared options of every command that reads the query log. */
#define CTL_OPTIONS_LOG                                                                            \
  (CTL_OPTIONS_BUS | CTL_OPTIONS_APP | CTL_OPTIONS_NAME | CTL_OPTIONS_TIME | CTL_OPTIONS_THRESHOLDS)

#define CTL_LOG_OPTION(path)                                                                       \
  {                                                                                                \
    "log", 0, 0, G_OPTION_ARG_FILENAME, (path), "Read this query log, not perfqd's own", "FILE"    \
  }

/* A query log, open for reading. Its users keep to the documented views. */
typedef struct
{
  char *path;      /* (owned) for messages */
  sqlite3 *sqlite; /* (owned) */
  char *log_id;    /* (owned) */
  gint64 last_id;  /* when it was opened; later rows are not read */

  sqlite3_stmt *info; /* (owned) */
  guint n_mapping_faults;
} CtlLogFile;

/* @given (nullable), or else the file that a running perfqd names, or else its usual one. */
char *ctl_log_file_locate (const CtlOptions *options, const char *given);

CtlLogFile *ctl_log_file_open (const char *path, GError **error);

/* Both at once. */
CtlLogFile *ctl_log_file_find (const CtlOptions *options, const char *given, GError **error);

void ctl_log_file_free (CtlLogFile *self);

sqlite3_stmt *ctl_log_file_prepare (CtlLogFile *self, const char *sql, GError **error);

/* Resets @statement, and returns FALSE if its last step failed or the log was emptied. */
gboolean ctl_log_file_finish (CtlLogFile *self, sqlite3_stmt *statement, GError **error);

/* Warns if the size cap has removed rows of a period that @filter asks for. */
void ctl_log_file_report_removed (CtlLogFile *self, const CtlFilter *filter);

static inline const char *
ctl_column_text (sqlite3_stmt *statement, int column)
{
  const char *text = (const char *) sqlite3_column_text (statement, column);

  return text != NULL ? text : "";
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlLogFile, ctl_log_file_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)
