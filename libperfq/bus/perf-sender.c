/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-sender-private.h"

#include "bus/perf-state-private.h"
#include "perfq-batch.h"

/* How long to leave a busy service alone: about what a batch takes it, at first. */
#define MIN_BUSY_US (2 * G_TIME_SPAN_MILLISECOND)
#define MAX_BUSY_US (100 * G_TIME_SPAN_MILLISECOND)

struct _PerfSender
{
  PerfQueue *queue;
  PerfChannel *channel;
  char *name;       /* (owned) */
  PerfState *state; /* (owned) */

  guint64 n_delivered;        /* without @batch */
  guint64 n_dropped_at_start; /* by earlier connections, which had the same queue */
  guint64 n_dropped_told;
  GBytes *batch; /* (owned) (nullable) taken from the queue, not yet acknowledged */
  guint batch_results;
  gboolean batch_in_doubt; /* it was sent, and may have arrived */
  atomic_bool has_batch;   /* set before the queue is emptied */
};

PerfSender *
perf_sender_new (PerfSettings *counters, PerfQueue *queue, PerfChannel *channel, const char *name)
{
  PerfSender *self = g_new0 (PerfSender, 1);

  self->queue = queue;
  self->channel = channel;
  self->name = perf_text_repair (name);
  self->state = perf_state_new (counters);
  self->n_dropped_at_start = perf_queue_get_n_dropped (queue);
  return self;
}

void
perf_sender_free (PerfSender *self)
{
  perf_state_free (self->state);
  g_free (self->name);
  g_free (self);
}

static void
settle_batch (PerfSender *self, gboolean delivered)
{
  if (delivered)
    self->n_delivered += self->batch_results;
  else
    perf_queue_add_dropped (self->queue, self->batch_results);

  g_clear_pointer (&self->batch, g_bytes_unref);
  self->batch_results = 0;
  self->batch_in_doubt = FALSE;
  self->has_batch = FALSE;
}

static guint64
add_dropped (PerfSender *self, GVariantDict *state)
{
  guint64 n_dropped = perf_queue_get_n_dropped (self->queue) - self->n_dropped_at_start;

  g_variant_dict_insert (state, "dropped", "t", n_dropped);
  return n_dropped;
}

void
perf_sender_apply (PerfSender *self, GVariant *settings)
{
  perf_state_apply (self->state, settings);
}

gboolean
perf_sender_register (PerfSender *self, GError **error)
{
  g_auto (GVariantDict) state = G_VARIANT_DICT_INIT (NULL);
  g_autoptr (GVariant) settings = NULL;
  guint64 n_dropped = add_dropped (self, &state);
  guint64 n_arrived;

  perf_state_add_all (self->state, &state);
  g_variant_dict_insert (&state, "dropped-before", "t", self->n_dropped_told);
  g_variant_dict_insert (&state, "delivered", "t", self->n_delivered);

  settings = perf_channel_register (
      self->channel,
      g_variant_new ("(su@a{sv})", self->name, PERF_BATCH_FORMAT, g_variant_dict_end (&state)),
      error);
  if (settings == NULL)
    return FALSE;
  self->n_dropped_told = n_dropped;

  /* Sending it again could count it twice, unless the service knows that it never came. */
  if (self->batch_in_doubt && !g_variant_lookup (settings, "delivered", "t", &n_arrived))
    settle_batch (self, FALSE);
  else if (self->batch_in_doubt && n_arrived != self->n_delivered)
    settle_batch (self, TRUE);
  self->batch_in_doubt = FALSE;

  perf_sender_apply (self, settings);
  return TRUE;
}

gsize
perf_sender_load (PerfSender *self, gboolean seal)
{
  if (self->batch == NULL)
    {
      if (seal)
        perf_queue_seal (self->queue);
      self->has_batch = !perf_queue_is_empty (self->queue);
      self->batch = perf_queue_take (self->queue, &self->batch_results);
      self->has_batch = self->batch_results > 0;
    }

  return g_bytes_get_size (self->batch);
}

/* A busy service has not looked at the call, so the same one can go again. */
static gboolean
submit_patiently (PerfSender *self, GVariant *floating, GError **error)
{
  g_autoptr (GVariant) parameters = g_variant_ref_sink (floating);

  for (gint64 delay = MIN_BUSY_US;; delay = MIN (2 * delay, MAX_BUSY_US))
    {
      if (perf_channel_submit (self->channel, parameters, error))
        return TRUE;
      if (!perf_channel_error_is (*error, "LimitExceeded") ||
          perf_channel_is_lost (self->channel) || perf_channel_is_stopped (self->channel))
        return FALSE;
      g_clear_error (error);
      perf_channel_pause (self->channel, delay);
    }
}

gboolean
perf_sender_submit (PerfSender *self, gboolean sync, GError **error)
{
  g_auto (GVariantDict) state = G_VARIANT_DICT_INIT (NULL);
  GVariant *records = g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, self->batch, TRUE);
  guint64 n_dropped = add_dropped (self, &state);

  perf_state_add_changes (self->state, &state);
  if (sync)
    g_variant_dict_insert (&state, "sync", "b", TRUE);

  if (submit_patiently (self, g_variant_new ("(@a{sv}@ay)", g_variant_dict_end (&state), records),
                        error))
    {
      self->n_dropped_told = n_dropped;
      settle_batch (self, TRUE);
      return TRUE;
    }

  if (perf_channel_error_is (*error, "InvalidArgument"))
    settle_batch (self, FALSE);
  else
    self->batch_in_doubt = !perf_channel_error_is_absence (*error);
  return FALSE;
}

void
perf_sender_give_up (PerfSender *self)
{
  settle_batch (self, FALSE);
}

gboolean
perf_sender_has_batch (PerfSender *self)
{
  return self->has_batch;
}
