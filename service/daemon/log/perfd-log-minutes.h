/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-log-db.h"
#include "perfd-log-totals.h"

typedef struct
{
  gint64 n_totals;
  gint64 bytes;
} PerfdLogUsage;

/* Adds totals to the file's, and limits the names of each minute. */
typedef struct
{
  PerfdLogDb *db;
  guint64 max_bytes; /* of the whole log */

  /* What the minute and the application of the latest new name have used. */
  char *app; /* (owned) NULL when none of these is known */
  guint32 uid;
  gint64 minute_ns;
  PerfdLogUsage minute_usage;
  PerfdLogUsage app_usage;
} PerfdLogMinutes;

/* What it knows holds only within a transaction. */
void perfd_log_minutes_forget (PerfdLogMinutes *self);

/* Roughly the bytes that @total can add to the file. */
gsize perfd_log_minutes_estimate (const PerfdLogTotal *total);

void perfd_log_minutes_add (PerfdLogMinutes *self, const PerfdLogTotal *total);
