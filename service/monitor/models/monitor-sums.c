/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-sums.h"

MonitorSums *
monitor_sums_new (PqStatistics *statistics)
{
  MonitorSums *self = g_rc_box_new0 (MonitorSums);

  self->statistics = statistics;
  return self;
}

MonitorSums *
monitor_sums_ref (MonitorSums *self)
{
  return g_rc_box_acquire (self);
}

static void
sums_clear (gpointer data)
{
  MonitorSums *self = data;

  g_clear_pointer (&self->steps, g_ptr_array_unref);
  pq_statistics_free (self->statistics);
}

void
monitor_sums_unref (MonitorSums *self)
{
  g_rc_box_release_full (self, sums_clear);
}

const PqRow *
monitor_sums_find (const MonitorSums *self, const PqRow *key)
{
  const PqRow *row = self != NULL ? g_hash_table_lookup (self->statistics->index, key) : NULL;

  return row != NULL && row->count > 0 ? row : NULL;
}
