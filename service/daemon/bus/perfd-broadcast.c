/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-broadcast.h"

#include "perfq-bus.h"

#define SIGNALS_PER_SECOND 1000
/* More than a second's worth of usual results. */
#define MAX_WAITING_BYTES ((gsize) 2 * 1024 * 1024)
/* A dozen or so, since each turn of the main loop is a system call. */
#define BYTES_PER_TURN ((gsize) 8 * 1024)

struct _PerfdBroadcast
{
  PerfdBus *bus;
  GQueue waiting; /* (owned) (element-type PqResult) oldest first */
  gsize waiting_bytes;
  guint idle;
  gint64 second_ends_at;
  guint n_left; /* of this second's signals */
};

/* All are made before any is sent, so that GDBus's thread is woken less often. */
static gboolean
send_some (gpointer user_data)
{
  PerfdBroadcast *self = user_data;
  gsize enough = self->waiting_bytes - MIN (self->waiting_bytes, BYTES_PER_TURN);
  g_autoptr (GPtrArray) signals = g_ptr_array_new ();

  while (self->waiting_bytes > enough)
    {
      PqResult *copy = g_queue_pop_head (&self->waiting);

      g_ptr_array_add (signals, pq_result_to_variant (copy));
      self->waiting_bytes -= copy->size;
      pq_result_free (copy);
    }
  for (guint i = 0; i < signals->len; i++)
    perfd_bus_emit (self->bus, NULL, PERFQ_RESULTS_INTERFACE, "QueryFinished", signals->pdata[i]);

  if (self->waiting.length == 0)
    g_clear_handle_id (&self->idle, g_source_remove);
  return G_SOURCE_CONTINUE;
}

PerfdBroadcast *
perfd_broadcast_new (PerfdBus *bus)
{
  PerfdBroadcast *self = g_new0 (PerfdBroadcast, 1);

  self->bus = bus;
  return self;
}

void
perfd_broadcast_free (PerfdBroadcast *self)
{
  g_clear_handle_id (&self->idle, g_source_remove);
  g_queue_clear_full (&self->waiting, (GDestroyNotify) pq_result_free);
  g_free (self);
}

void
perfd_broadcast_begin_batch (PerfdBroadcast *self)
{
  gint64 now = g_get_monotonic_time ();

  if (now < self->second_ends_at)
    return;

  self->second_ends_at = now + G_TIME_SPAN_SECOND;
  /* Those that still wait will be sent in this second. */
  self->n_left = SIGNALS_PER_SECOND - self->waiting.length;
}

gboolean
perfd_broadcast_offer (PerfdBroadcast *self, const PqResult *result)
{
  PqResult *copy;

  if (self->n_left == 0 || self->waiting_bytes >= MAX_WAITING_BYTES ||
      !perfd_bus_may_broadcast (self->bus))
    return FALSE;

  copy = pq_result_copy (result);
  g_queue_push_tail (&self->waiting, copy);
  self->waiting_bytes += copy->size;
  self->n_left--;
  if (self->idle == 0)
    self->idle = g_idle_add (send_some, self);
  return TRUE;
}

void
perfd_broadcast_flush (PerfdBroadcast *self)
{
  while (self->waiting.length > 0)
    send_some (self);
}
