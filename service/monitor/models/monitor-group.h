/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-series.h"

/* The series of one query name, for its live charts. */
typedef struct
{
  PqRow key;
  guint32 first_second;                       /* earlier records are left out */
  MonitorSeries *series[MONITOR_MAX_METRICS]; /* (owned) by a metric's index; each is nullable */
} MonitorGroup;

MonitorGroup *monitor_group_new (const PqRow *key);
void monitor_group_free (MonitorGroup *self);

/* Takes in @record if it has that key. */
void monitor_group_offer (MonitorGroup *self, const MonitorRecord *record);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorGroup, monitor_group_free)
