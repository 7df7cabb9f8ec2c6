/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-address-private.h"

#include <sys/auxv.h>
#include <unistd.h>

/* Whoever starts a privileged program chooses its environment. One that has
 * only file capabilities may be pointed at a socket, which is that user's own
 * business; nothing else is believed. */
static const char *
get_bus_variable (void)
{
  const char *bus = g_getenv ("PERFQ_BUS");

  if (bus == NULL || *bus == '\0')
    return "session";
  if (!getauxval (AT_SECURE) || strchr (bus, ':') == NULL)
    return bus;
  if (getuid () == geteuid () && getgid () == getegid () && g_str_has_prefix (bus, "unix:") &&
      strchr (bus, ';') == NULL)
    return bus;
  return "session";
}

/* GIO's own lookup may launch a bus, which is not a library's to do. */
static char *
find_session_bus (GError **error)
{
  const char *address = secure_getenv ("DBUS_SESSION_BUS_ADDRESS");
  const char *folder = secure_getenv ("XDG_RUNTIME_DIR");
  g_autofree char *escaped = NULL;

  if (address != NULL && *address != '\0')
    return g_strdup (address);

  if (folder == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   "There is no session bus%s. PERFQ_BUS can name another: 'system' or an address",
                   getauxval (AT_SECURE) ? " for a program with setuid or file capabilities" : "");
      return NULL;
    }

  escaped = g_dbus_address_escape_value (folder);
  return g_strconcat ("unix:path=", escaped, "/bus", NULL);
}

char *
perf_address_resolve (const char *bus, GError **error)
{
  g_autofree char *name = g_strstrip (g_strdup (bus != NULL ? bus : get_bus_variable ()));

  if (g_ascii_strcasecmp (name, "session") == 0)
    return find_session_bus (error);
  if (g_ascii_strcasecmp (name, "system") == 0)
    return g_dbus_address_get_for_bus_sync (G_BUS_TYPE_SYSTEM, NULL, error);
  if (g_dbus_is_address (name))
    return g_steal_pointer (&name);

  if (g_ascii_strcasecmp (name, "none") == 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED, "The bus is set to 'none'");
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 "The bus '%s' is not 'session', 'system', 'none' or a D-Bus address", name);
  return NULL;
}
