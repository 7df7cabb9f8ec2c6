/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-log-db.h"

/* Merges the oldest minutes into hours and the oldest hours into days, which are called spans. It
 * moves one total at a time, so every result is in exactly one total wherever a commit falls. */

typedef enum
{
  PERFD_LOG_TIER_MINUTES,
  PERFD_LOG_TIER_HOURS,
  PERFD_LOG_TIER_DAYS,
  PERFD_LOG_N_TIERS,
} PerfdLogTier;

/* One total of the oldest minute, hour or day. */
typedef struct
{
  PerfdLogTier tier;
  gint64 id; /* 0 if there is no such total */
  gint64 since_ns;
  gint64 until_ns;
} PerfdLogOldest;

/* The oldest of any tier. */
PerfdLogOldest perfd_log_spans_find_first (PerfdLogDb *db);

/* One that lies within a span: the rest of a merge, or that of a query that ended very late. */
PerfdLogOldest perfd_log_spans_find_straggler (PerfdLogDb *db);

/* The one that history can best do without. A day is to be removed, and any other merged. */
PerfdLogOldest perfd_log_spans_choose (PerfdLogDb *db);

/* @max_bytes is the size cap, which limits the names of a span. */
void perfd_log_spans_merge (PerfdLogDb *db, const PerfdLogOldest *total, guint64 max_bytes);

/* Also records that the totals up to its end are no longer whole. */
void perfd_log_spans_remove (PerfdLogDb *db, const PerfdLogOldest *total);
