/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-reader.h"
#include "monitor-sums.h"

/* perfqd's statistics, whole or since the user cleared the results. Clearing leaves perfqd's own
 * alone, since other programs read them too. */
typedef struct
{
  MonitorSums *shown;   /* (owned) (nullable) */
  gboolean cleared;     /* then the rows are gains */
  MonitorReader reader; /* its error is for reading */

  /* private */
  PqStatistics *baseline; /* (owned) (nullable) the first reading after the clearing */
  void (*notify) (gpointer owner);
  gpointer owner;
} MonitorStatistics;

/* @notify is called after each reading. */
MonitorStatistics *monitor_statistics_new (void (*notify) (gpointer owner), gpointer owner);
void monitor_statistics_free (MonitorStatistics *self);

void monitor_statistics_read (MonitorStatistics *self, GDBusConnection *bus);

/* Forgets all that was read. With @cleared, the next reading becomes the baseline. */
void monitor_statistics_restart (MonitorStatistics *self, gboolean cleared);
