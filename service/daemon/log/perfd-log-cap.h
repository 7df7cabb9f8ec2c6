/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-log-db.h"

typedef enum
{
  PERFD_LOG_PART_ROWS,
  PERFD_LOG_PART_TOTALS,
} PerfdLogPart;

/* Keeps the file, its WAL and its shared memory under the size cap, all together. */
typedef struct
{
  PerfdLogDb *db; /* NULL if it could not be opened */
  guint64 max_bytes;
  gint64 max_pages; /* in use; the file may have a few more */
  gint64 max_frames;
  gint64 frames; /* in the WAL */
  gint64 rows_per_step;
  gint64 transaction_bytes;

  /* These hold within a transaction. */
  gint64 used_pages;
  gint64 totals_pages;
  PerfdLogPart part; /* what has been written since @used_pages was measured */
  gsize unmeasured_bytes;

  gboolean may_have_stragglers;
  gboolean is_shrinking;  /* it has been over the cap ever since it was opened */
  gint64 doomed_until_ns; /* the end of a period that is partly removed, or 0 */
} PerfdLogCap;

void perfd_log_cap_init (PerfdLogCap *self, PerfdLogDb *db, guint64 max_bytes);

/* Checkpoints if that is due, and begins a transaction. */
void perfd_log_cap_begin (PerfdLogCap *self);
void perfd_log_cap_commit (PerfdLogCap *self);

/* Whether the transaction is as large as the WAL has room for. */
gboolean perfd_log_cap_must_commit (PerfdLogCap *self);

/* TRUE if about @bytes may be written now. Otherwise it has made a little room: ask again. */
gboolean perfd_log_cap_reserve (PerfdLogCap *self, PerfdLogPart part, gsize bytes);

/* Gives the WAL's space back, if no reader is in the way. */
void perfd_log_cap_truncate_wal (PerfdLogCap *self);
