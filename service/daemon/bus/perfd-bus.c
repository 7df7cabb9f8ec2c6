/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-bus.h"

#include "perfd-access.h"
#include "perfd-gate.h"
#include "perfd-watchdog.h"
#include "perfq-bus.h"

#define PRIMARY_OWNER 1 /* RequestName's reply */

struct _PerfdBus
{
  GObject parent_instance;

  char *address; /* (owned) */
  gboolean quiet;
  GDBusConnection *connection; /* (owned) (nullable) */
  guint subscription;
  PerfdWatchdog *watchdog; /* (owned) (nullable) of @connection */
};

G_DEFINE_FINAL_TYPE (PerfdBus, perfd_bus, G_TYPE_OBJECT)

static guint connected_signal, peer_gone_signal, lost_signal;

static void
on_owner_changed (GDBusConnection *connection,
                  const char *sender,
                  const char *path,
                  const char *interface,
                  const char *member,
                  GVariant *parameters,
                  gpointer user_data)
{
  const char *name, *old_owner, *new_owner;

  g_variant_get (parameters, "(&s&s&s)", &name, &old_owner, &new_owner);
  if (*name == ':' && *new_owner == '\0')
    g_signal_emit (user_data, peer_gone_signal, 0, name);
  else if (g_str_equal (name, PERFQ_BUS_NAME) &&
           g_str_equal (old_owner, g_dbus_connection_get_unique_name (connection)))
    g_signal_emit (user_data, lost_signal, 0, "Another process has taken " PERFQ_BUS_NAME);
}

static void
on_closed (PerfdBus *self)
{
  g_signal_emit (self, lost_signal, 0, "The bus has closed the connection");
}

static void
drop_connection (PerfdBus *self)
{
  GIOStream *stream;

  if (self->connection == NULL)
    return;

  g_clear_pointer (&self->watchdog, perfd_watchdog_free);
  g_dbus_connection_signal_unsubscribe (self->connection, self->subscription);
  g_signal_handlers_disconnect_by_data (self->connection, self);

  /* An orderly close would wait for the bus to read what is queued. */
  stream = g_dbus_connection_get_stream (self->connection);
  if (G_IS_SOCKET_CONNECTION (stream))
    g_socket_shutdown (g_socket_connection_get_socket (G_SOCKET_CONNECTION (stream)), TRUE, TRUE,
                       NULL);
  g_clear_object (&self->connection);
}

/* The bus does not notice that a connection has closed while it is not reading
 * it, so the name has to be one that our next connection can take. */
static gboolean
request_name (PerfdBus *self, GBusNameOwnerFlags flags, GError **error)
{
  g_autoptr (GVariant) reply = NULL;
  guint32 outcome;

  flags |= G_BUS_NAME_OWNER_FLAGS_ALLOW_REPLACEMENT | G_BUS_NAME_OWNER_FLAGS_DO_NOT_QUEUE;
  reply = g_dbus_connection_call_sync (
      self->connection, PERFQ_DRIVER_NAME, PERFQ_DRIVER_PATH, PERFQ_DRIVER_NAME, "RequestName",
      g_variant_new ("(su)", PERFQ_BUS_NAME, flags), G_VARIANT_TYPE ("(u)"), G_DBUS_CALL_FLAGS_NONE,
      G_MAXINT, NULL, error);
  if (reply == NULL)
    {
      g_dbus_error_strip_remote_error (*error);
      g_prefix_error (error, "Cannot own " PERFQ_BUS_NAME ": ");
      return FALSE;
    }

  g_variant_get (reply, "(u)", &outcome);
  if (outcome != PRIMARY_OWNER)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, "Another perfqd is running on the bus at %s",
                 self->address);
  return outcome == PRIMARY_OWNER;
}

static void on_stalled (GDBusConnection *fresh, gpointer user_data);

static void
adopt_connection (PerfdBus *self, GDBusConnection *connection)
{
  drop_connection (self);
  self->connection = g_object_ref (connection);
  self->watchdog = perfd_watchdog_new (connection, self->address, on_stalled, self);
  perfd_gate_install (connection);
  self->subscription = g_dbus_connection_signal_subscribe (
      connection, PERFQ_DRIVER_NAME, PERFQ_DRIVER_NAME, "NameOwnerChanged", PERFQ_DRIVER_PATH, NULL,
      G_DBUS_SIGNAL_FLAGS_NONE, on_owner_changed, self, NULL);
  g_signal_connect_swapped (connection, "closed", G_CALLBACK (on_closed), self);
  g_signal_emit (self, connected_signal, 0, connection);
}

static void
on_stalled (GDBusConnection *fresh, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  PerfdBus *self = user_data;

  g_message ("The bus has stopped reading from perfqd, as it does when a stopped client holds too "
             "many of its messages. Going on with a new connection.");
  adopt_connection (self, fresh);
  if (!request_name (self, G_BUS_NAME_OWNER_FLAGS_REPLACE, &error))
    g_signal_emit (self, lost_signal, 0, error->message);
}

gboolean
perfd_bus_open (PerfdBus *self, GError **error)
{
  g_autoptr (GDBusConnection) connection = perfq_bus_connect (self->address, error);
  guint32 uid;

  if (connection == NULL)
    {
      g_prefix_error (error, "Cannot connect to the bus at %s: ", self->address);
      return FALSE;
    }

  /* A bus that knows no users, as over TCP, has no caller whom we could trust. */
  if (perfq_bus_get_own_uid (connection, &uid, NULL))
    perfd_access_set_own_uid (uid);
  adopt_connection (self, connection);
  return request_name (self, G_BUS_NAME_OWNER_FLAGS_NONE, error);
}

static void
move_skeleton (GDBusInterfaceSkeleton *skeleton, GDBusConnection *connection)
{
  if (g_dbus_interface_skeleton_get_connection (skeleton) != NULL)
    g_dbus_interface_skeleton_unexport (skeleton);
  g_dbus_interface_skeleton_export (skeleton, connection, PERFQ_ROOT_PATH, NULL);
}

void
perfd_bus_export (PerfdBus *self, gpointer skeleton)
{
  g_signal_connect_object (self, "connected", G_CALLBACK (move_skeleton), skeleton,
                           G_CONNECT_SWAPPED);
}

void
perfd_bus_emit (PerfdBus *self,
                const char *peer,
                const char *interface,
                const char *member,
                GVariant *parameters)
{
  if (peer == NULL)
    perfd_watchdog_count (self->watchdog, g_variant_get_size (parameters));
  g_dbus_connection_emit_signal (self->connection, peer, PERFQ_ROOT_PATH, interface, member,
                                 parameters, NULL);
}

gboolean
perfd_bus_may_broadcast (PerfdBus *self)
{
  return !self->quiet && !perfd_watchdog_is_behind (self->watchdog);
}

typedef struct
{
  PerfdBus *bus; /* (owned) */
  char *peer;    /* (owned) */
} PeerCheck;

static void
on_peer_checked (GObject *connection, GAsyncResult *result, gpointer user_data)
{
  g_autofree PeerCheck *check = user_data;
  g_autoptr (PerfdBus) self = check->bus;
  g_autofree char *peer = check->peer;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (connection), result, &error);

  if (reply == NULL && g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_NAME_HAS_NO_OWNER))
    g_signal_emit (self, peer_gone_signal, 0, peer);
}

void
perfd_bus_check_peer (PerfdBus *self, const char *peer)
{
  PeerCheck *check = g_new (PeerCheck, 1);

  *check = (PeerCheck){ g_object_ref (self), g_strdup (peer) };
  g_dbus_connection_call (self->connection, PERFQ_DRIVER_NAME, PERFQ_DRIVER_PATH, PERFQ_DRIVER_NAME,
                          "GetNameOwner", g_variant_new ("(s)", peer), NULL, G_DBUS_CALL_FLAGS_NONE,
                          G_MAXINT, NULL, on_peer_checked, check);
}

static void
perfd_bus_finalize (GObject *object)
{
  PerfdBus *self = PERFD_BUS (object);

  drop_connection (self);
  g_free (self->address);

  G_OBJECT_CLASS (perfd_bus_parent_class)->finalize (object);
}

static guint
add_signal (const char *name, GType argument)
{
  return g_signal_new (name, PERFD_TYPE_BUS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                       argument);
}

static void
perfd_bus_class_init (PerfdBusClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = perfd_bus_finalize;
  connected_signal = add_signal ("connected", G_TYPE_DBUS_CONNECTION);
  peer_gone_signal = add_signal ("peer-gone", G_TYPE_STRING);
  lost_signal = add_signal ("lost", G_TYPE_STRING);
}

static void
perfd_bus_init (PerfdBus *self)
{
}

PerfdBus *
perfd_bus_new (const char *address, gboolean quiet)
{
  PerfdBus *self = g_object_new (PERFD_TYPE_BUS, NULL);

  self->address = g_strdup (address);
  self->quiet = quiet;
  return self;
}
