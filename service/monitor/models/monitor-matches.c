/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-matches.h"

#include "perfq-bus.h"

typedef struct
{
  GDBusConnection *connection; /* (owned) */
  guint id;
} Match;

static void
ignore (GDBusConnection *connection,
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
      NULL, G_DBUS_SIGNAL_FLAGS_NONE, ignore, NULL, NULL);
  g_object_set_data_full (G_OBJECT (manager), interface, match, match_free);
}

void
monitor_narrow_matches (GDBusObjectManagerClient *manager)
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
