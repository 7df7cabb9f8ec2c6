/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-record.h"

/* Enough to fill the table again after its filter or its order changes. */
#define MONITOR_RECENT_MAX_RECORDS 20000
#define MONITOR_RECENT_MAX_BYTES (16 * 1024 * 1024)

/* A record keeps its descendants for as long as it lives, up to this many bytes of them. */
#define MONITOR_MAX_DESCENDANTS_SIZE (64 * 1024)

/* The latest records, oldest first. It joins children to their parents, whichever comes first. */
typedef struct _MonitorRecent MonitorRecent;

MonitorRecent *monitor_recent_new (void);
void monitor_recent_free (MonitorRecent *self);
void monitor_recent_add (MonitorRecent *self, MonitorRecord *record);
void monitor_recent_clear (MonitorRecent *self);
guint monitor_recent_get_length (const MonitorRecent *self);
MonitorRecord *monitor_recent_get (const MonitorRecent *self, guint index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorRecent, monitor_recent_free)
