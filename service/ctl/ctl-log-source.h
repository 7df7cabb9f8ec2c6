/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-options.h"
#include "pq-cursor.h"

/* The shared options of every command that reads the query log. */
#define CTL_OPTIONS_LOG                                                                            \
  (CTL_OPTIONS_BUS | CTL_OPTIONS_APP | CTL_OPTIONS_NAME | CTL_OPTIONS_TIME | CTL_OPTIONS_THRESHOLDS)

#define CTL_LOG_OPTION(path)                                                                       \
  {                                                                                                \
    "log", 0, 0, G_OPTION_ARG_FILENAME, (path), "Read this query log, not perfqd's own", "FILE"    \
  }

/* @given (nullable), or else the file that a running perfqd names, or else its usual one.
 * If perfqd is writing that file, it has then written what it held. */
char *ctl_log_file_locate (const CtlOptions *options, const char *given);

/* The same, opened. */
PqLogFile *ctl_log_file_find (const CtlOptions *options, const char *given, GError **error);

/* Warns if the size cap has removed rows of a period that @filter asks for. */
void ctl_log_file_report_removed (PqLogFile *self, const PqFilter *filter);

/* Warns if the totals of that time have results whose rows are not in the log. */
void ctl_log_file_report_gaps (PqLogFile *self, gint64 since_ns, gint64 until_ns);

/* Warns if it has taken rows from the path of @cursor since the last call. @fate ends the
 * sentence “… before they could be”. */
void ctl_cursor_report_removed (PqCursor *cursor, const char *fate);
