/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-breakdown.h"

static void
relative_clear (gpointer relative)
{
  monitor_record_unref (((MonitorRelative *) relative)->record);
}

static int
compare_starts (gconstpointer left, gconstpointer right)
{
  const MonitorRecord *a = *(MonitorRecord *const *) left;
  const MonitorRecord *b = *(MonitorRecord *const *) right;

  return (a->result->start_ns > b->result->start_ns) - (a->result->start_ns < b->result->start_ns);
}

static void
add_relatives (GArray *family, MonitorRecord *record, guint depth, guint *n_left_out)
{
  g_array_append_vals (family, &(MonitorRelative){ monitor_record_ref (record), depth }, 1);
  *n_left_out += record->n_children;
  if (record->children == NULL)
    return;

  *n_left_out -= record->children->len;
  g_ptr_array_sort (record->children, compare_starts);
  for (guint i = 0; i < record->children->len; i++)
    add_relatives (family, record->children->pdata[i], depth + 1, n_left_out);
}

GArray *
monitor_list_family (MonitorRecord *record, guint *n_left_out)
{
  GArray *family = g_array_new (FALSE, FALSE, sizeof (MonitorRelative));

  g_array_set_clear_func (family, relative_clear);
  *n_left_out = 0;
  add_relatives (family, record, 0, n_left_out);
  return family;
}
