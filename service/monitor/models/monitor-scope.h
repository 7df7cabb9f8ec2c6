/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-group.h"

/* About 4 KiB each. With the default events, that is 1,300 names for all applications together. */
#define MONITOR_MAX_SERIES 16384

/* The statistics of one process, or of all. */
typedef struct
{
  GListStore *groups;  /* (owned) “All Queries”, then the rest as they first came */
  MonitorGroup *all;   /* in groups */
  MonitorGroup *other; /* (nullable) in groups: the queries that the budget had no room for */
  GHashTable *named;   /* (owned) the remaining groups, by their keys */
  guint *budget;       /* the series that all scopes together may still make */
  guint n_series;      /* taken from the budget */
} MonitorScope;

MonitorScope *monitor_scope_new (guint *budget);
void monitor_scope_free (MonitorScope *self);
void monitor_scope_add (MonitorScope *self, const MonitorRecord *record, guint32 now);
void monitor_scope_clear (MonitorScope *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorScope, monitor_scope_free)
