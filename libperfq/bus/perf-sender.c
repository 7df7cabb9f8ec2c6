/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-sender-private.h"

/* How long to leave a busy service alone: about what a batch takes it, at first. */
#define MIN_BUSY_US (2 * G_TIME_SPAN_MILLISECOND)
#define MAX_BUSY_US (100 * G_TIME_SPAN_MILLISECOND)

static PerfFault
call_register (PerfSender *self, guint64 n_dropped, PerfReader *settings)
{
  PerfWriter *writer = perf_channel_begin_register (self->channel);
  PerfArrayMark mark;

  perf_writer_add_string (writer, self->name);
  perf_writer_add_uint32 (writer, self->format);
  mark = perf_writer_open_array (writer, 8);
  perf_state_write_all (self->state, writer);
  perf_writer_put_uint64 (writer, "dropped", n_dropped);
  perf_writer_put_uint64 (writer, "dropped-before", self->area->n_dropped_told);
  perf_writer_put_uint64 (writer, "delivered", perf_ledger_get_n_delivered (self->area));
  perf_writer_close_array (writer, mark);
  return perf_channel_register (self->channel, settings);
}

/* Sending a batch in doubt again could count it twice, unless the service knows that it never came.
 */
static PerfBatchFate
judge_last_batch (PerfSender *self, gint64 n_arrived)
{
  if (!perf_ledger_is_in_doubt (self->area) ||
      n_arrived == (gint64) perf_ledger_get_n_delivered (self->area))
    return PERF_BATCH_UNSENT;
  return n_arrived < 0 ? PERF_BATCH_LOST : PERF_BATCH_DELIVERED;
}

PerfFault
perf_sender_register (PerfSender *self)
{
  guint64 n_dropped = perf_ledger_get_n_dropped (self->area);
  PerfReader settings;
  PerfFault fault;

  self->format = PERF_BATCH_FORMAT;
  while ((fault = call_register (self, n_dropped, &settings)) == PERF_FAULT_FORMAT &&
         self->format > 1)
    self->format--;
  if (fault != PERF_FAULT_NONE)
    return fault;

  self->area->n_dropped_told = n_dropped;
  perf_ledger_settle (self->area,
                      judge_last_batch (self, perf_state_apply (self->state, &settings)));
  return PERF_FAULT_NONE;
}

/* A busy service has not looked at the call, so the same one can go again. */
static PerfFault
submit_patiently (PerfSender *self)
{
  PerfChannel *channel = self->channel;

  for (gint64 delay = MIN_BUSY_US;; delay = MIN (2 * delay, MAX_BUSY_US))
    {
      PerfFault fault = perf_channel_submit (channel, self->batch.data, self->batch.size);

      if (fault != PERF_FAULT_BUSY || channel->lost || perf_channel_is_stopped (channel))
        return fault;
      perf_channel_pause (channel, delay);
    }
}

PerfFault
perf_sender_submit (PerfSender *self, guint32 *unsynced)
{
  PerfWriter *writer = perf_channel_begin_submit (self->channel);
  PerfArrayMark mark = perf_writer_open_array (writer, 8);
  guint64 n_dropped = perf_ledger_get_n_dropped (self->area);
  PerfFault fault;

  perf_state_write_changes (self->state, writer);
  perf_ledger_take (self->area, self->format, &self->batch);
  perf_writer_put_uint64 (writer, "dropped", n_dropped);
  if (unsynced != NULL && (*unsynced &= ~self->batch.shards) == 0)
    perf_writer_put_boolean (writer, "sync", TRUE);
  perf_writer_close_array (writer, mark);

  fault = submit_patiently (self);
  if (fault == PERF_FAULT_NONE)
    {
      self->area->n_dropped_told = n_dropped;
      perf_ledger_settle (self->area, PERF_BATCH_DELIVERED);
    }
  else if (fault == PERF_FAULT_MALFORMED)
    perf_ledger_settle (self->area, PERF_BATCH_LOST);
  else if (!self->channel->sent || fault == PERF_FAULT_BUSY || fault == PERF_FAULT_NO_SERVICE ||
           fault == PERF_FAULT_NO_OWNER)
    perf_ledger_settle (self->area, PERF_BATCH_UNSENT);
  return fault;
}
