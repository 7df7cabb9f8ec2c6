/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfq-bus.h"

/* In a user namespace our uid is not the one that the bus sees, so we must claim none. GLib 2.74
 * has the flag for that, but g_dbus_connection_new_for_address() rejects it. */
#define CONNECTION_FLAGS                                                                           \
  (G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |                                                 \
   G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION | G_DBUS_CONNECTION_FLAGS_CROSS_NAMESPACE)

GQuark
perfq_bus_error_quark (void)
{
  static const GDBusErrorEntry entries[] = {
    { PERFQ_BUS_ERROR_INVALID_EVENT_LIST, PERFQ_BUS_NAME ".Error.InvalidEventList" },
    { PERFQ_BUS_ERROR_INVALID_ARGUMENT, PERFQ_BUS_NAME ".Error.InvalidArgument" },
    { PERFQ_BUS_ERROR_NOT_AUTHORIZED, PERFQ_BUS_NAME ".Error.NotAuthorized" },
    { PERFQ_BUS_ERROR_NOT_FOUND, PERFQ_BUS_NAME ".Error.NotFound" },
    { PERFQ_BUS_ERROR_LIMIT_EXCEEDED, PERFQ_BUS_NAME ".Error.LimitExceeded" },
    { PERFQ_BUS_ERROR_UNSUPPORTED_FORMAT, PERFQ_BUS_NAME ".Error.UnsupportedFormat" },
  };
  static gsize quark;

  g_dbus_error_register_error_domain ("perfq-bus-error-quark", &quark, entries,
                                      G_N_ELEMENTS (entries));
  return (GQuark) quark;
}

GDBusConnection *
perfq_bus_connect (const char *address, GError **error)
{
  return g_initable_new (G_TYPE_DBUS_CONNECTION, NULL, error, "address", address, "flags",
                         CONNECTION_FLAGS, NULL);
}

void
perfq_bus_connect_async (const char *address,
                         GCancellable *cancellable,
                         GAsyncReadyCallback callback,
                         gpointer user_data)
{
  g_async_initable_new_async (G_TYPE_DBUS_CONNECTION, G_PRIORITY_DEFAULT, cancellable, callback,
                              user_data, "address", address, "flags", CONNECTION_FLAGS, NULL);
}

GDBusConnection *
perfq_bus_connect_finish (GObject *source, GAsyncResult *result, GError **error)
{
  return (GDBusConnection *) g_async_initable_new_finish (G_ASYNC_INITABLE (source), result, error);
}

gboolean
perfq_bus_get_own_uid (GDBusConnection *connection, guint32 *uid, GError **error)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      connection, PERFQ_DRIVER_NAME, PERFQ_DRIVER_PATH, PERFQ_DRIVER_NAME, "GetConnectionUnixUser",
      g_variant_new ("(s)", g_dbus_connection_get_unique_name (connection)), G_VARIANT_TYPE ("(u)"),
      G_DBUS_CALL_FLAGS_NONE, -1, NULL, error);

  if (reply == NULL)
    return FALSE;
  g_variant_get (reply, "(u)", uid);
  return TRUE;
}
