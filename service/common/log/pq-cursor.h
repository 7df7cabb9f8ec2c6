/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-filter.h"
#include "pq-log-file.h"
#include "pq-result.h"

/* Reads the rows that pass a filter, a page at a time. No transaction stays open
 * between calls, so a slow consumer never stops perfqd from writing. */
typedef struct _PqCursor PqCursor;

/* With @use_self the thresholds apply to self values. It starts at the oldest row. */
PqCursor *
pq_cursor_new (PqLogFile *file, const PqFilter *filter, gboolean use_self, GError **error);
void pq_cursor_free (PqCursor *self);

/* Next come the rows with ids from @first to @last. */
void pq_cursor_seek (PqCursor *self, gint64 first, gint64 last);

/* The same, the newest first. */
void pq_cursor_seek_backward (PqCursor *self, gint64 first, gint64 last);

/* Valid until the next call. NULL at the end, and after an error. */
const PqResult *pq_cursor_next (PqCursor *self);

/* FALSE if an error was what ended the rows. */
gboolean pq_cursor_check (PqCursor *self, GError **error);

/* The rows that the size cap had taken from the path of the cursor since the last call. */
guint64 pq_cursor_take_n_removed (PqCursor *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqCursor, pq_cursor_free)
