/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-log-rows.h"
#include "perfd-log.h"
#include "pq-row.h"

/* An application that puts its data into its names must not push out everybody's history. */
#define PERFD_LOG_NAMES_PER_MINUTE 2000

#define PERFD_LOG_OTHER_UID G_MAXUINT32 /* of the application named PQ_ROW_OTHER */

/* What is still to be added to the file's totals of one minute, application and name. */
typedef struct
{
  PqRow row;
  gint64 minute_ns;
  PerfdLogSharedName shared_name;
} PerfdLogTotal;

/* Totals in bounded memory. Results are added up before any limit can drop their rows. */
typedef struct _PerfdLogTotals PerfdLogTotals;

/* @generation is not 0, and is never used twice. */
PerfdLogTotals *perfd_log_totals_new (guint64 generation);
void perfd_log_totals_free (PerfdLogTotals *self);

/* Returns the total of the result's own name, or NULL if it went under PQ_ROW_OTHER. */
PerfdLogTotal *
perfd_log_totals_add (PerfdLogTotals *self, PerfdLogQuota *quota, const PqResult *result);

/* Frees @self, and returns its totals by minute and application, the most frequent first. */
GPtrArray *perfd_log_totals_free_to_array (PerfdLogTotals *self);
