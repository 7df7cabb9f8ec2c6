/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-subscription.h"

static void
on_batch (GDBusConnection *bus,
          const char *sender,
          const char *path,
          const char *interface,
          const char *member,
          GVariant *parameters,
          gpointer user_data)
{
  PqSubscription *self = user_data;
  g_autoptr (GVariant) tables = NULL;
  guint64 n_dropped;
  guint32 id;

  if (self->is_lost || self->error != NULL ||
      !g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(utaa{sv})")))
    return;
  g_variant_get (parameters, "(ut@aa{sv})", &id, &n_dropped, &tables);
  if (id != self->id)
    return;

  self->n_dropped = MAX (self->n_dropped, n_dropped);
  self->func (NULL, self->user_data);
  for (gsize i = 0; i < g_variant_n_children (tables); i++)
    {
      g_autoptr (GVariant) table = g_variant_get_child_value (tables, i);
      g_autoptr (PqBatch) batch = pq_batch_new (table, &self->error);

      if (batch == NULL)
        return;
      self->func (batch, self->user_data);
    }
  g_dbus_connection_call (bus, PERFQ_BUS_NAME, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE,
                          "Acknowledge", g_variant_new ("(u)", id), NULL,
                          G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL, NULL);
}

static void
on_owner_changed (GDBusConnection *bus,
                  const char *sender,
                  const char *path,
                  const char *interface,
                  const char *member,
                  GVariant *parameters,
                  gpointer user_data)
{
  const char *old_owner;

  g_variant_get_child (parameters, 1, "&s", &old_owner);
  ((PqSubscription *) user_data)->is_lost |= *old_owner != '\0';
}

gboolean
pq_subscription_start (PqSubscription *self,
                       GDBusConnection *bus,
                       GVariant *options,
                       PqBatchFunc func,
                       gpointer user_data,
                       GError **error)
{
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (GVariant) info = NULL;

  *self = (PqSubscription){ .bus = g_object_ref (bus), .func = func, .user_data = user_data };
  self->handlers[0] = g_dbus_connection_signal_subscribe (
      bus, PERFQ_DRIVER_NAME, PERFQ_DRIVER_NAME, "NameOwnerChanged", PERFQ_DRIVER_PATH,
      PERFQ_BUS_NAME, G_DBUS_SIGNAL_FLAGS_NONE, on_owner_changed, self, NULL);
  self->handlers[1] = g_dbus_connection_signal_subscribe (
      bus, PERFQ_BUS_NAME, PERFQ_RESULTS_INTERFACE, "Batch", PERFQ_ROOT_PATH, NULL,
      G_DBUS_SIGNAL_FLAGS_NONE, on_batch, self, NULL);

  reply = pq_client_call (bus, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE, "Subscribe",
                          g_variant_new ("(@a{sv})", options), "(ua{sv})", error);
  if (reply == NULL)
    return FALSE;
  g_variant_get (reply, "(u@a{sv})", &self->id, &info);
  g_variant_lookup (info, "own-only", "b", &self->own_only);
  return TRUE;
}

void
pq_subscription_clear (PqSubscription *self)
{
  for (guint i = 0; self->bus != NULL && i < G_N_ELEMENTS (self->handlers); i++)
    g_dbus_connection_signal_unsubscribe (self->bus, self->handlers[i]);
  g_clear_object (&self->bus);
  g_clear_error (&self->error);
}
