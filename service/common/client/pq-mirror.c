/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-mirror.h"

#include "perfq-bus.h"

typedef struct
{
  GDBusConnection *connection; /* (owned) */
  guint id;
} Match;

static void
ignore_signal (GDBusConnection *connection,
               const char *sender,
               const char *path,
               const char *interface,
               const char *signal,
               GVariant *arguments,
               gpointer user_data)
{
}

static void
match_free (gpointer data)
{
  Match *match = data;

  g_dbus_connection_signal_unsubscribe (match->connection, match->id);
  g_object_unref (match->connection);
  g_free (match);
}

static void
add_match (GDBusObjectManagerClient *manager, const char *interface)
{
  Match *match = g_new (Match, 1);

  match->connection = g_object_ref (g_dbus_object_manager_client_get_connection (manager));
  match->id = g_dbus_connection_signal_subscribe (
      match->connection, g_dbus_object_manager_client_get_name (manager), interface, NULL, NULL,
      NULL, G_DBUS_SIGNAL_FLAGS_NONE, ignore_signal, NULL, NULL);
  g_object_set_data_full (G_OBJECT (manager), interface, match, match_free);
}

/* An object manager asks the bus for every signal of the root too, and a thousand QueryFinished a
 * second cost more to parse than all the batches. This leaves it what it needs, while it lives. */
static void
narrow_matches (GDBusObjectManagerClient *manager)
{
  g_autofree char *rule =
      g_strdup_printf ("type='signal',sender='%s',path_namespace='%s'",
                       g_dbus_object_manager_client_get_name (manager), PERFQ_ROOT_PATH);

  add_match (manager, "org.freedesktop.DBus.ObjectManager");
  add_match (manager, "org.freedesktop.DBus.Properties");
  g_dbus_connection_call (g_dbus_object_manager_client_get_connection (manager), PERFQ_DRIVER_NAME,
                          PERFQ_DRIVER_PATH, PERFQ_DRIVER_NAME, "RemoveMatch",
                          g_variant_new ("(s)", rule), NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL,
                          NULL);
}

PqMirror *
pq_mirror_new (GDBusConnection *bus, const char *owner, GCancellable *cancellable, GError **error)
{
  g_autoptr (PqMirror) self = g_new0 (PqMirror, 1);
  g_autoptr (GVariant) no_options = g_variant_ref_sink (g_variant_new ("a{sv}", NULL));

  self->control = perfq_dbus_control_proxy_new_sync (bus, G_DBUS_PROXY_FLAGS_NONE, owner,
                                                     PERFQ_ROOT_PATH, cancellable, error);
  if (self->control == NULL)
    return NULL;

  /* Without a match rule the bus spares us QueryFinished. Batch is addressed to us. */
  self->results = perfq_dbus_results_proxy_new_sync (bus, G_DBUS_PROXY_FLAGS_NO_MATCH_RULE, owner,
                                                     PERFQ_ROOT_PATH, cancellable, error);
  if (self->results == NULL ||
      !perfq_dbus_results_call_list_events_sync (self->results, no_options, &self->events,
                                                 cancellable, error) ||
      !perfq_dbus_results_call_list_presets_sync (self->results, no_options, &self->presets,
                                                  cancellable, error))
    return NULL;

  self->manager = perfq_dbus_object_manager_client_new_sync (
      bus, G_DBUS_OBJECT_MANAGER_CLIENT_FLAGS_DO_NOT_AUTO_START, owner, PERFQ_ROOT_PATH,
      cancellable, error);
  if (self->manager == NULL)
    return NULL;
  narrow_matches (G_DBUS_OBJECT_MANAGER_CLIENT (self->manager));
  return g_steal_pointer (&self);
}

void
pq_mirror_free (PqMirror *self)
{
  g_clear_object (&self->manager);
  g_clear_object (&self->control);
  g_clear_object (&self->results);
  g_clear_pointer (&self->events, g_variant_unref);
  g_clear_pointer (&self->presets, g_variant_unref);
  g_free (self);
}
