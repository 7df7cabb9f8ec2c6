/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-batch-reader.h"

#include "pq-format.h"

void
ctl_batch_reader_init (CtlBatchReader *self, const PqBatch *batch)
{
  self->record = (CtlRecord){
    .app = batch->app,
    .pid = batch->pid,
    .uid = batch->uid,
    .n_events = (guint) MIN (batch->n_events, CTL_RECORD_MAX_EVENTS),
    .events = self->events,
    .values = self->values,
    .self_values = self->self_values,
    .labels = self->labels,
  };
  for (guint i = 0; i < self->record.n_events; i++)
    self->events[i].field =
        ctl_field_for_event (batch->events[i], batch->units[i], batch->scales[i]);
}

const CtlRecord *
ctl_batch_reader_get (CtlBatchReader *self, const PqResult *result)
{
  const char **pair = self->labels;

  self->record.name = result->name;
  self->record.id = result->id;
  self->record.parent_id = result->parent_id;
  self->record.start_ns = (gint64) result->start_ns;
  self->record.wall_ns = result->wall_ns;
  self->record.sample_every = result->sample_every;

  for (guint i = 0; i < self->record.n_events; i++)
    {
      PqValue total = pq_result_get_total (result, i);
      PqValue own = pq_result_get_self (result, i);

      self->events[i].status = total.status;
      self->events[i].self_status = own.status;
      self->events[i].flags = total.flags;
      self->events[i].coverage = pq_status_has_number (total.status) ? total.coverage : 1;
      self->values[i] = total.count;
      self->self_values[i] = own.count;
    }

  for (guint i = 0; i < MIN (result->n_labels, CTL_RECORD_MAX_LABELS); i++, pair += 2)
    pq_result_get_label (result, i, &pair[0], &pair[1]);
  *pair = NULL;
  return &self->record;
}
