/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-record.h"

/* A query, or one below it. */
typedef struct
{
  MonitorRecord *record; /* (owned) */
  guint depth;
} MonitorRelative;

/* Returns MonitorRelative: @record, then its descendants, each before its own children.
 * @n_left_out is the children of all these that came but were not kept. */
GArray *monitor_list_family (MonitorRecord *record, guint *n_left_out);
