/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-comparison.h"

void
pq_comparison_init (PqComparison *self, const PqSide *before, const PqSide *after)
{
  *self = (PqComparison){ before, after, FALSE, 1, PQ_DEFAULT_MACHINE_NOISE };
}

static gint64
get_length (const PqSide *side)
{
  return side->period.until_ns - side->period.since_ns;
}

gboolean
pq_comparison_has_counts (const PqComparison *self)
{
  if (self->before->is_cut || self->after->is_cut)
    return FALSE;
  return !(self->before->is_merged || self->after->is_merged) ||
         get_length (self->before) == get_length (self->after);
}

PqChange
pq_comparison_get_change (const PqComparison *self, const PqRow *row, const PqField *field)
{
  const PqChangeOptions options = { self->use_self, self->after->kind == PQ_SIDE_WHOLE,
                                    self->n_changes, self->machine_noise };
  PqChange change = pq_change_estimate (pq_side_find (self->before, row),
                                        pq_side_find (self->after, row), field, &options);

  if ((field->kind == PQ_FIELD_COUNT || field->kind == PQ_FIELD_SUM) &&
      !pq_comparison_has_counts (self))
    return (PqChange){ change.before, change.after, PQ_CHANGE_UNKNOWN, NAN, NAN, NAN, NAN, NAN };
  return change;
}
