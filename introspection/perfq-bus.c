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
