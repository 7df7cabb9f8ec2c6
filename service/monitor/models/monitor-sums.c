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
monitor_sums_new_compared (PqSide *before, PqSide *after)
{
  MonitorSums *self = monitor_sums_new (after->sums);

  self->before = before;
  self->after = after;
  self->is_cut = before->is_cut;
  pq_comparison_init (&self->comparison, before, after);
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
  if (self->after == NULL)
    pq_statistics_free (self->statistics);
  g_clear_pointer (&self->before, pq_side_free);
  g_clear_pointer (&self->after, pq_side_free);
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
