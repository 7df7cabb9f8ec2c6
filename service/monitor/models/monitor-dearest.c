/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-dearest.h"

MonitorDearest *
monitor_dearest_new (const PqRow *key,
                     const MonitorMetric *metric,
                     gint64 since_ns,
                     gint64 until_ns)
{
  MonitorDearest *self = g_new (MonitorDearest, 1);

  *self =
      (MonitorDearest){ pq_row_new (key), metric, since_ns, until_ns,
                        g_ptr_array_new_with_free_func ((GDestroyNotify) monitor_record_unref) };
  return self;
}

void
monitor_dearest_free (MonitorDearest *self)
{
  pq_row_free (self->key);
  g_ptr_array_unref (self->rows);
  g_free (self);
}

static long double
get_cost (const MonitorDearest *self, const MonitorRecord *record)
{
  return monitor_record_get (record, &record->result->total, self->metric).number;
}

static gboolean
is_same_query (gconstpointer left, gconstpointer right)
{
  const PqResult *a = ((const MonitorRecord *) left)->result;
  const PqResult *b = ((const MonitorRecord *) right)->result;

  return a->id == b->id && a->pid == b->pid && a->start_ns == b->start_ns;
}

void
monitor_dearest_offer (MonitorDearest *self, MonitorRecord *record)
{
  const PqRow key = monitor_result_get_key (record->result);
  gint64 start_ns = (gint64) record->result->start_ns;
  guint place = self->rows->len;
  long double cost;

  if (!pq_row_equal (&key, self->key))
    return;

  cost = get_cost (self, record);
  if (isnan (cost) || start_ns < self->since_ns || start_ns >= self->until_ns)
    return;

  while (place > 0 && cost > get_cost (self, self->rows->pdata[place - 1]))
    place--;
  if (place < MONITOR_N_DEAREST &&
      !g_ptr_array_find_with_equal_func (self->rows, record, is_same_query, NULL))
    {
      g_ptr_array_insert (self->rows, (int) place, monitor_record_ref (record));
      g_ptr_array_set_size (self->rows, (int) MIN (self->rows->len, MONITOR_N_DEAREST));
    }
}
