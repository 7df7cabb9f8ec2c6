/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-statistics.h"

PqStatistics *
pq_statistics_new (void)
{
  PqStatistics *self = g_new0 (PqStatistics, 1);

  self->rows = g_ptr_array_new_with_free_func ((GDestroyNotify) pq_row_free);
  self->index = g_hash_table_new (pq_row_hash, pq_row_equal);
  self->bounds_ns = g_array_new (FALSE, FALSE, sizeof (guint64));
  return self;
}

void
pq_statistics_free (PqStatistics *self)
{
  g_hash_table_unref (self->index);
  g_ptr_array_unref (self->rows);
  g_array_unref (self->bounds_ns);
  g_free (self);
}

void
pq_statistics_add (PqStatistics *self, PqRow *row)
{
  g_ptr_array_add (self->rows, row);
  g_hash_table_add (self->index, row);
}

PqStatistics *
pq_statistics_new_gain (const PqStatistics *now, const PqStatistics *before)
{
  PqStatistics *self = pq_statistics_new ();

  if (before != NULL && before->since_ns != now->since_ns)
    before = NULL;

  self->since_ns = before != NULL ? before->now_ns : now->since_ns;
  self->now_ns = now->now_ns;
  self->own_only = now->own_only;
  g_array_append_vals (self->bounds_ns, now->bounds_ns->data, now->bounds_ns->len);

  for (guint i = 0; i < now->rows->len; i++)
    {
      const PqRow *row = now->rows->pdata[i];
      const PqRow *earlier = before != NULL ? g_hash_table_lookup (before->index, row) : NULL;

      /* A row that was withheld last time has a past, which is not this interval's. */
      if (earlier == NULL && before != NULL && before->own_only && row->first_ns < before->now_ns &&
          !now->own_only)
        earlier = row;
      pq_statistics_add (self, pq_row_new_gain (row, earlier));
    }
  return self;
}
