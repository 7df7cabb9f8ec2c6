/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-log-rows.h"
#include "perfd-log.h"

#define PERFD_LOG_MINUTE_NS (G_GINT64_CONSTANT (60) * 1000 * 1000 * 1000)

/* An application that puts its data into its names must not push out everybody's history. */
#define PERFD_LOG_NAMES_PER_MINUTE 2000
#define PERFD_LOG_OTHER "(other)"
#define PERFD_LOG_OTHER_UID G_MAXUINT32 /* of the application of that name */

typedef struct
{
  guint64 count; /* the results that had a number */
  guint64 sum;
  guint64 max;
  guint64 self_count;
  guint64 self_sum;
  guint64 scaled;
  guint64 partial;
  guint8 missing; /* the latest PerfEventStatus without a number, or 0 */
  guint8 flags;
} PerfdLogEventTotal;

/* What is still to be added to the file's totals of one minute, application and name. */
typedef struct
{
  gint64 minute_ns;
  guint32 uid; /* so that no user can add to another's totals */
  const char *app;
  const char *name;
  gsize name_length;
  PerfdSchema *schema; /* (owned) (nullable) */
  gboolean overflow;   /* it holds other names, and is not of a query called PERFD_LOG_OTHER */
  guint hash;

  PerfdLogSharedName shared_name;
  guint64 count;
  guint64 estimated_count;
  guint64 wall_ns;
  guint64 max_wall_ns;
  PerfdLogEventTotal events[];
} PerfdLogTotal;

/* Totals in bounded memory. Results are added up before any limit can drop their rows. */
typedef struct _PerfdLogTotals PerfdLogTotals;

/* @generation is not 0, and is never used twice. */
PerfdLogTotals *perfd_log_totals_new (guint64 generation);
void perfd_log_totals_free (PerfdLogTotals *self);

/* Returns the total of the result's own name, or NULL if it went under PERFD_LOG_OTHER. */
PerfdLogTotal *
perfd_log_totals_add (PerfdLogTotals *self, PerfdLogQuota *quota, const PerfdResult *result);

/* Frees @self, and returns its totals by minute and application, the most frequent first. */
GPtrArray *perfd_log_totals_free_to_array (PerfdLogTotals *self);
