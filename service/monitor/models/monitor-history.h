/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-record.h"

/* Enough to fill the table again after its filter or its order changes. */
#define MONITOR_HISTORY_MAX_RECORDS 20000
#define MONITOR_HISTORY_MAX_BYTES (16 * 1024 * 1024)

/* A record keeps its descendants for as long as it lives, up to this many bytes of them. */
#define MONITOR_MAX_DESCENDANTS_SIZE (64 * 1024)

/* The latest records, oldest first. It joins children to their parents, whichever comes first. */
typedef struct _MonitorHistory MonitorHistory;

MonitorHistory *monitor_history_new (void);
void monitor_history_free (MonitorHistory *self);
void monitor_history_add (MonitorHistory *self, MonitorRecord *record);
void monitor_history_clear (MonitorHistory *self);
guint monitor_history_get_length (const MonitorHistory *self);
MonitorRecord *monitor_history_get (const MonitorHistory *self, guint index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorHistory, monitor_history_free)
