/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

#define PERFQ_BUS_NAME "org.perfq.Perfq1"
#define PERFQ_ROOT_PATH "/org/perfq/Perfq1"
#define PERFQ_APPS_PATH PERFQ_ROOT_PATH "/apps"

#define PERFQ_APP_INTERFACE PERFQ_BUS_NAME ".App"
#define PERFQ_COLLECTOR_INTERFACE PERFQ_BUS_NAME ".Collector"
#define PERFQ_CONTROL_INTERFACE PERFQ_BUS_NAME ".Control"
#define PERFQ_RESULTS_INTERFACE PERFQ_BUS_NAME ".Results"

#define PERFQ_ACTION_CONTROL PERFQ_BUS_NAME ".control"
#define PERFQ_ACTION_READ PERFQ_BUS_NAME ".read"

/* The bus itself. */
#define PERFQ_DRIVER_NAME "org.freedesktop.DBus"
#define PERFQ_DRIVER_PATH "/org/freedesktop/DBus"

/* A private connection to a message bus, also from inside a user namespace. */
GDBusConnection *perfq_bus_connect (const char *address, GError **error);
void perfq_bus_connect_async (const char *address,
                              GCancellable *cancellable,
                              GAsyncReadyCallback callback,
                              gpointer user_data);
GDBusConnection *perfq_bus_connect_finish (GObject *source, GAsyncResult *result, GError **error);

/* Our user as the bus knows it. Compare this, and not geteuid(), with a uid from the bus. */
gboolean perfq_bus_get_own_uid (GDBusConnection *connection, guint32 *uid, GError **error);

#define PERFQ_BUS_ERROR (perfq_bus_error_quark ())

typedef enum
{
  PERFQ_BUS_ERROR_INVALID_EVENT_LIST,
  PERFQ_BUS_ERROR_INVALID_ARGUMENT,
  PERFQ_BUS_ERROR_NOT_AUTHORIZED,
  PERFQ_BUS_ERROR_NOT_FOUND,
  PERFQ_BUS_ERROR_LIMIT_EXCEEDED,
  PERFQ_BUS_ERROR_UNSUPPORTED_FORMAT,
} PerfqBusError;

/* Also registers the errors' D-Bus names, so a client calls it before its first method. */
GQuark perfq_bus_error_quark (void);
