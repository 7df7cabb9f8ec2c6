/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfq-bus.h"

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
