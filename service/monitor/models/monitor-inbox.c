/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-inbox.h"

#include "perfq-bus.h"

/* Past these, batches stay with perfqd, which in the end drops results and counts them. */
#define MAX_BYTES ((gsize) 24 * 1024 * 1024)
#define MAX_BATCHES 256

#define SLICE_US 8000

/* A GAtomicRcBox, since GDBus may run a filter once more after it has been removed. */
struct _MonitorInbox
{
  GDBusConnection *bus; /* (owned) until it is closed */
  char *owner;          /* (owned) */
  MonitorBatchFunc func;
  gpointer user_data;
  guint filter_id;

  GMutex lock;    /* for the rest */
  GQueue batches; /* (owned) the signals' arguments */
  gsize size;
  gboolean owes_reply; /* the latest batch has not been acknowledged */
  guint32 subscription;
  guint idle_id;
  gboolean closed;
};

static void
acknowledge_if_room (MonitorInbox *self)
{
  if (!self->owes_reply || self->closed || self->size > MAX_BYTES ||
      self->batches.length > MAX_BATCHES)
    return;

  self->owes_reply = FALSE;
  g_dbus_connection_call (self->bus, self->owner, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE,
                          "Acknowledge", g_variant_new ("(u)", self->subscription), NULL,
                          G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL, NULL);
}

/* Returns FALSE if there was none. */
static gboolean
hand_over_batch (MonitorInbox *self)
{
  g_autoptr (GVariant) batch = NULL;
  g_autoptr (GVariant) tables = NULL;
  guint64 n_lost;

  g_mutex_lock (&self->lock);
  batch = g_queue_pop_head (&self->batches);
  if (batch != NULL)
    self->size -= g_variant_get_size (batch);
  else
    self->idle_id = 0;
  acknowledge_if_room (self);
  g_mutex_unlock (&self->lock);

  if (batch == NULL)
    return FALSE;
  g_variant_get (batch, "(ut@aa{sv})", NULL, &n_lost, &tables);
  self->func (self->user_data, n_lost, tables);
  return TRUE;
}

static gboolean
on_idle (gpointer self)
{
  gint64 end = g_get_monotonic_time () + SLICE_US;

  while (g_get_monotonic_time () < end)
    if (!hand_over_batch (self))
      return G_SOURCE_REMOVE;
  return G_SOURCE_CONTINUE;
}

/* Any peer can send us a signal, but the bus says who did. */
static gboolean
is_batch (const MonitorInbox *self, GDBusMessage *message)
{
  return g_dbus_message_get_message_type (message) == G_DBUS_MESSAGE_TYPE_SIGNAL &&
         g_strcmp0 (g_dbus_message_get_sender (message), self->owner) == 0 &&
         g_strcmp0 (g_dbus_message_get_interface (message), PERFQ_RESULTS_INTERFACE) == 0 &&
         g_strcmp0 (g_dbus_message_get_member (message), "Batch") == 0 &&
         g_strcmp0 (g_dbus_message_get_signature (message), "utaa{sv}") == 0;
}

static GDBusMessage *
filter_message (GDBusConnection *bus, GDBusMessage *message, gboolean incoming, gpointer user_data)
{
  MonitorInbox *self = user_data;
  GVariant *batch = g_dbus_message_get_body (message);
  gsize size;

  if (!incoming || !is_batch (self, message))
    return message;

  size = g_variant_get_size (batch);
  g_mutex_lock (&self->lock);
  if (!self->closed)
    {
      g_queue_push_tail (&self->batches, g_variant_ref (batch));
      g_variant_get_child (batch, 0, "u", &self->subscription);
      self->size += size;
      self->owes_reply = TRUE;
      acknowledge_if_room (self);
      if (self->idle_id == 0)
        self->idle_id = g_idle_add (on_idle, self);
    }
  g_mutex_unlock (&self->lock);
  g_object_unref (message);
  return NULL;
}

static void
inbox_clear (gpointer data)
{
  MonitorInbox *self = data;

  g_mutex_clear (&self->lock);
  g_free (self->owner);
}

static void
inbox_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, inbox_clear);
}

MonitorInbox *
monitor_inbox_new (GDBusConnection *bus,
                   const char *owner,
                   MonitorBatchFunc func,
                   gpointer user_data)
{
  MonitorInbox *self = g_atomic_rc_box_new0 (MonitorInbox);

  *self = (MonitorInbox){ g_object_ref (bus), g_strdup (owner), func, user_data };
  g_mutex_init (&self->lock);
  self->filter_id = g_dbus_connection_add_filter (bus, filter_message,
                                                  g_atomic_rc_box_acquire (self), inbox_unref);
  return self;
}

void
monitor_inbox_close (MonitorInbox *self)
{
  g_mutex_lock (&self->lock);
  self->closed = TRUE;
  g_clear_handle_id (&self->idle_id, g_source_remove);
  g_mutex_unlock (&self->lock);

  while (hand_over_batch (self))
    continue;
  g_dbus_connection_remove_filter (self->bus, self->filter_id);
  g_clear_object (&self->bus);
  inbox_unref (self);
}
