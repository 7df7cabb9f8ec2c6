/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-log-totals.h"

/* The log's file, as the writer's thread sees it. It commits as often as
 * the size cap requires. An error's message is the cause, without the path. */
typedef struct _PerfdLogStore PerfdLogStore;

/* What has been committed so far. */
typedef struct
{
  guint64 rows;
  guint64 totals;
  guint64 lost_rows; /* of @rows, which have since gone with an emptied WAL */
} PerfdLogProgress;

PerfdLogStore *perfd_log_store_new (const char *path, guint64 max_bytes);
void perfd_log_store_free (PerfdLogStore *self);

/* Opens the file, or opens it again if it was removed, replaced or emptied. */
gboolean perfd_log_store_open (PerfdLogStore *self, GError **error);

/* FALSE after an error, which perfd_log_store_finish() then gives. */
gboolean perfd_log_store_add_total (PerfdLogStore *self, const PerfdLogTotal *total);
gboolean perfd_log_store_add_chunk (PerfdLogStore *self, PerfdLogChunk *chunk);

/* Commits the rest, or after an error rolls it back. */
gboolean perfd_log_store_finish (PerfdLogStore *self, GError **error);

/* Whether a whole transaction could be written now. It adds nothing to the log. */
gboolean perfd_log_store_probe (PerfdLogStore *self, GError **error);

/* Moves the WAL's rows into the file, where they no longer depend on it. */
void perfd_log_store_checkpoint (PerfdLogStore *self);

PerfdLogProgress perfd_log_store_get_progress (PerfdLogStore *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdLogStore, perfd_log_store_free)
