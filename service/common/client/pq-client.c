/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-client.h"

#include "pq-agent.h"

/* Long enough to type a password for polkit. */
static int call_timeout_ms = 120 * 1000;
static GDBusCallFlags call_flags = G_DBUS_CALL_FLAGS_ALLOW_INTERACTIVE_AUTHORIZATION;
static gboolean on_system_bus;

void
pq_client_stop_activating (void)
{
  call_flags = G_DBUS_CALL_FLAGS_NO_AUTO_START;
}

void
pq_client_disconnect (GDBusConnection **bus)
{
  if (*bus != NULL)
    g_dbus_connection_close_sync (*bus, NULL, NULL);
  g_clear_object (bus);
}

void
pq_client_set_unattended (int timeout_ms)
{
  call_timeout_ms = timeout_ms;
  pq_client_stop_activating ();
}

static gboolean
is_system_bus (const char *address)
{
  g_autofree char *system = g_dbus_address_get_for_bus_sync (G_BUS_TYPE_SYSTEM, NULL, NULL);

  return g_strcmp0 (address, system) == 0;
}

GDBusConnection *
pq_client_connect (const PqBusChoice *choice, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autofree char *address = g_strdup (choice->address);
  GDBusConnection *bus = NULL;

  perfq_bus_error_quark ();

  if (address == NULL)
    address = g_dbus_address_get_for_bus_sync (
        choice->system ? G_BUS_TYPE_SYSTEM : G_BUS_TYPE_SESSION, NULL, &cause);
  if (address != NULL)
    bus = perfq_bus_connect (address, &cause);
  on_system_bus = is_system_bus (address);
  if (choice->no_ask_password)
    call_flags &= ~G_DBUS_CALL_FLAGS_ALLOW_INTERACTIVE_AUTHORIZATION;
  if (bus != NULL)
    return bus;

  if (choice->address != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED, "Cannot reach the bus at “%s”: %s",
                 address, cause->message);
  else if (choice->system)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED, "Cannot reach the system bus: %s",
                 cause->message);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                 "Cannot reach the session bus (--system or --address chooses another): %s",
                 cause->message);
  return NULL;
}

gboolean
pq_client_is_away (const GError *error)
{
  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED);
}

/* (nullable) */
static const char *
explain_absence (const GError *cause)
{
  if (g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_SERVICE_UNKNOWN) ||
      g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_NAME_HAS_NO_OWNER))
    return "perfqd is not running on this bus. Start it, or choose its bus with --system or "
           "--address.";
  if (g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY) ||
      g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
    return "perfqd did not answer.";
  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_CLOSED))
    return "The connection to the bus was lost.";
  return NULL;
}

/* The standard interfaces only read what anybody may. */
static gboolean
may_need_password (const char *interface)
{
  return on_system_bus && (call_flags & G_DBUS_CALL_FLAGS_ALLOW_INTERACTIVE_AUTHORIZATION) &&
         g_str_has_prefix (interface, PERFQ_BUS_NAME);
}

gboolean
pq_client_may_be_challenged (GDBusConnection *bus)
{
  guint32 uid;

  return may_need_password (PERFQ_CONTROL_INTERFACE) &&
         (!perfq_bus_get_own_uid (bus, &uid, NULL) || uid != 0);
}

struct _PqCall
{
  GDBusConnection *bus;
  GMainContext *context; /* (owned) of its own, so that waiting runs nothing else */
  GAsyncResult *result;  /* (owned) (nullable) */
};

static void
on_reply (GObject *bus, GAsyncResult *result, gpointer call)
{
  ((PqCall *) call)->result = g_object_ref (result);
}

PqCall *
pq_call_begin (GDBusConnection *bus,
               const char *path,
               const char *interface,
               const char *method,
               GVariant *parameters,
               const char *reply_type)
{
  PqCall *self = g_new (PqCall, 1);

  if (may_need_password (interface))
    pq_agent_start ();
  *self = (PqCall){ bus, g_main_context_new () };
  g_main_context_push_thread_default (self->context);
  g_dbus_connection_call (bus, PERFQ_BUS_NAME, path, interface, method, parameters,
                          G_VARIANT_TYPE (reply_type), call_flags, call_timeout_ms, NULL, on_reply,
                          self);
  g_main_context_pop_thread_default (self->context);
  return self;
}

GVariant *
pq_call_finish (PqCall *self, GError **error)
{
  g_autoptr (GError) cause = NULL;
  const char *absence;
  GVariant *reply;

  while (self->result == NULL)
    g_main_context_iteration (self->context, TRUE);
  reply = g_dbus_connection_call_finish (self->bus, self->result, &cause);
  g_object_unref (self->result);
  g_main_context_unref (self->context);
  g_free (self);
  if (reply != NULL)
    return reply;

  absence = explain_absence (cause);
  g_dbus_error_strip_remote_error (cause);
  if (absence != NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED, absence);
  else
    g_propagate_error (error, g_steal_pointer (&cause));
  return NULL;
}

GVariant *
pq_client_call (GDBusConnection *bus,
                const char *path,
                const char *interface,
                const char *method,
                GVariant *parameters,
                const char *reply_type,
                GError **error)
{
  return pq_call_finish (pq_call_begin (bus, path, interface, method, parameters, reply_type),
                         error);
}

GVariant *
pq_client_get_properties (GDBusConnection *bus, const char *interface, GError **error)
{
  g_autoptr (GVariant) reply =
      pq_client_call (bus, PERFQ_ROOT_PATH, "org.freedesktop.DBus.Properties", "GetAll",
                      g_variant_new ("(s)", interface), "(a{sv})", error);

  return reply != NULL ? g_variant_get_child_value (reply, 0) : NULL;
}
