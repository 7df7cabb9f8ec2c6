/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-log-file.h"
#include "ctl-record.h"

/* Reads the rows that pass a filter, a page at a time. No transaction stays open
 * between calls, so a slow consumer never stops perfqd from writing. */
typedef struct _CtlCursor CtlCursor;

/* With @use_self the thresholds apply to self values. It starts at the oldest row. */
CtlCursor *
ctl_cursor_new (CtlLogFile *file, const CtlFilter *filter, gboolean use_self, GError **error);
void ctl_cursor_free (CtlCursor *self);

/* Next come the rows with ids from @first to @last. */
void ctl_cursor_seek (CtlCursor *self, gint64 first, gint64 last);

/* The same, the newest first. */
void ctl_cursor_seek_backward (CtlCursor *self, gint64 first, gint64 last);

/* Valid until the next call. NULL at the end, and after an error. */
const CtlRecord *ctl_cursor_next (CtlCursor *self);

/* FALSE if an error was what ended the rows. */
gboolean ctl_cursor_check (CtlCursor *self, GError **error);

/* Says so if the size cap had taken rows from the path of the cursor since
 * the last call. @fate ends the sentence “… before they could be”. */
void ctl_cursor_report_removed (CtlCursor *self, const char *fate);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlCursor, ctl_cursor_free)
