/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-address-private.h"

#include "perfq-run.h"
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

/* Adds "unix:path=…" or "unix:abstract=…", and passes over any other kind. */
static void
add_socket (PerfAddress *self, const char *entry)
{
  g_auto (GStrv) pairs = NULL;

  if (!g_str_has_prefix (entry, "unix:") || self->n_sockets == G_N_ELEMENTS (self->sockets))
    return;

  pairs = g_strsplit (entry + strlen ("unix:"), ",", -1);
  for (char **pair = pairs; *pair != NULL; pair++)
    {
      struct sockaddr_un *socket = &self->sockets[self->n_sockets];
      gboolean abstract = g_str_has_prefix (*pair, "abstract=");
      g_autofree char *name = NULL;

      if (abstract || g_str_has_prefix (*pair, "path="))
        name = g_uri_unescape_string (strchr (*pair, '=') + 1, NULL);
      if (name == NULL || strlen (name) >= sizeof socket->sun_path)
        continue;
      socket->sun_family = AF_UNIX;
      memcpy (socket->sun_path + abstract, name, strlen (name));
      self->lengths[self->n_sockets++] =
          offsetof (struct sockaddr_un, sun_path) + strlen (name) + 1;
      return;
    }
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

static char *
expand_name (const char *name, GError **error)
{
  const char *system = secure_getenv ("DBUS_SYSTEM_BUS_ADDRESS");

  if (g_ascii_strcasecmp (name, "session") == 0)
    return find_session_bus (error);
  if (g_ascii_strcasecmp (name, "system") == 0)
    return g_strdup (system != NULL ? system : "unix:path=/var/run/dbus/system_bus_socket");
  if (strchr (name, ':') != NULL)
    return g_strdup (name);

  if (g_ascii_strcasecmp (name, "none") == 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED, "The bus is set to 'none'");
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 "The bus '%s' is not 'session', 'system', 'none' or a D-Bus address", name);
  return NULL;
}

const char *
perf_address_get_run_bus (void)
{
  const char *address = secure_getenv (PERFQ_RUN_BUS_VARIABLE);

  return address != NULL && *address != '\0' ? address : NULL;
}

gboolean
perf_address_resolve (PerfAddress *self, const char *bus, GError **error)
{
  g_autofree char *name = NULL;
  g_autofree char *text = NULL;
  g_auto (GStrv) entries = NULL;

  if (perf_address_get_run_bus () != NULL)
    bus = perf_address_get_run_bus ();
  name = g_strstrip (g_strdup (bus != NULL ? bus : get_bus_variable ()));
  if ((text = expand_name (name, error)) == NULL)
    return FALSE;

  *self = (PerfAddress){ 0 };
  g_strlcpy (self->text, text, sizeof self->text);
  entries = g_strsplit (text, ";", -1);
  for (char **entry = entries; *entry != NULL; entry++)
    add_socket (self, *entry);

  if (self->n_sockets == 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 "The bus '%s' is not a Unix socket: 'unix:path=' or 'unix:abstract=', and a name "
                 "of at most 107 bytes",
                 self->text);
  return self->n_sockets > 0;
}
