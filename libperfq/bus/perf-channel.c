/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-channel-private.h"

#include "perfq-bus.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

/* GDBus notices a closed socket at once, unless its thread was lost in a fork. */
#define CLOSE_TIMEOUT_US (100 * G_TIME_SPAN_MILLISECOND)

#define OWNER_RULE                                                                                 \
  "type='signal',sender='" PERFQ_DRIVER_NAME "',member='NameOwnerChanged',arg0='" PERFQ_BUS_NAME "'"

struct _PerfChannel
{
  PerfConfigureFunc configure;
  gpointer user_data;
  GMainContext *context; /* (owned) */
  GSource *timer;        /* (owned) */
  GCancellable *stop;    /* (owned) */

  GDBusConnection *connection; /* (owned) (nullable) */
  guint subscription;
  gboolean closed;
  char *service; /* (owned) (nullable) its unique name */
  gboolean lost;
  gboolean newcomer;

  /* For a forked child, which cannot ask GIO. */
  atomic_int socket_fd;
  _Atomic ino_t socket_inode;
};

static gboolean
dispatch_timer (GSource *source, GSourceFunc callback, gpointer user_data)
{
  g_source_set_ready_time (source, -1);
  return G_SOURCE_CONTINUE;
}

PerfChannel *
perf_channel_new (PerfConfigureFunc configure, gpointer user_data)
{
  static GSourceFuncs timer_funcs = { .dispatch = dispatch_timer };
  PerfChannel *self = g_new0 (PerfChannel, 1);

  self->configure = configure;
  self->user_data = user_data;
  self->context = g_main_context_new ();
  self->timer = g_source_new (&timer_funcs, sizeof (GSource));
  self->stop = g_cancellable_new ();
  self->socket_fd = -1;
  g_source_attach (self->timer, self->context);
  return self;
}

void
perf_channel_free (PerfChannel *self)
{
  g_source_destroy (self->timer);
  g_source_unref (self->timer);
  g_main_context_unref (self->context);
  g_object_unref (self->stop);
  g_free (self->service);
  g_free (self);
}

void
perf_channel_wake (PerfChannel *self)
{
  g_main_context_wakeup (self->context);
}

void
perf_channel_stop (PerfChannel *self)
{
  g_cancellable_cancel (self->stop);
  perf_channel_wake (self);
}

/* Otherwise the bus would think the parent alive for as long as the child is. */
void
perf_channel_abandon (PerfChannel *self)
{
  int fd = atomic_exchange (&self->socket_fd, -1);
  struct stat now;

  if (fd >= 0 && fstat (fd, &now) == 0 && S_ISSOCK (now.st_mode) &&
      now.st_ino == self->socket_inode)
    close (fd);
}

gboolean
perf_channel_is_stopped (PerfChannel *self)
{
  return g_cancellable_is_cancelled (self->stop);
}

gboolean
perf_channel_is_lost (PerfChannel *self)
{
  return self->lost || self->closed;
}

gboolean
perf_channel_has_newcomer (PerfChannel *self)
{
  return self->newcomer;
}

void
perf_channel_wait (PerfChannel *self, gint64 until)
{
  g_source_set_ready_time (self->timer, until);
  g_main_context_iteration (self->context, TRUE);
}

void
perf_channel_pause (PerfChannel *self, gint64 duration)
{
  gint64 until = g_get_monotonic_time () + duration;

  while (!perf_channel_is_stopped (self) && g_get_monotonic_time () < until)
    perf_channel_wait (self, until);
}

static void
on_reply (GObject *source, GAsyncResult *result, gpointer user_data)
{
  *(GAsyncResult **) user_data = g_object_ref (result);
}

/* There is no timeout: a peer that is only stopped will answer when it goes on. */
static GDBusMessage *
call (PerfChannel *self,
      const char *destination,
      const char *method,
      GVariant *parameters,
      GError **error)
{
  gboolean to_driver = g_str_equal (destination, PERFQ_DRIVER_NAME);
  g_autoptr (GDBusMessage) message = g_dbus_message_new_method_call (
      destination, to_driver ? PERFQ_DRIVER_PATH : PERFQ_ROOT_PATH,
      to_driver ? PERFQ_DRIVER_NAME : PERFQ_COLLECTOR_INTERFACE, method);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (GDBusMessage) reply = NULL;

  g_dbus_message_set_body (message, parameters);
  g_dbus_connection_send_message_with_reply (self->connection, message,
                                             G_DBUS_SEND_MESSAGE_FLAGS_NONE, G_MAXINT, NULL,
                                             cancellable, on_reply, &result);
  while (result == NULL)
    {
      /* A reply may be only a step behind the news that its sender has gone. */
      if ((perf_channel_is_lost (self) || perf_channel_is_stopped (self)) &&
          !g_main_context_pending (self->context))
        g_cancellable_cancel (cancellable);
      perf_channel_wait (self, -1);
    }

  reply = g_dbus_connection_send_message_with_reply_finish (self->connection, result, error);
  if (reply == NULL || g_dbus_message_to_gerror (reply, error))
    return NULL;
  return g_steal_pointer (&reply);
}

static gboolean
call_for_success (PerfChannel *self,
                  const char *destination,
                  const char *method,
                  GVariant *parameters,
                  GError **error)
{
  g_autoptr (GDBusMessage) reply = call (self, destination, method, parameters, error);

  return reply != NULL;
}

/* Anybody can send us a signal, so its sender is what counts. */
static void
on_signal (GDBusConnection *connection,
           const char *sender,
           const char *path,
           const char *interface,
           const char *member,
           GVariant *parameters,
           gpointer user_data)
{
  PerfChannel *self = user_data;

  if (g_strcmp0 (sender, PERFQ_DRIVER_NAME) == 0 && g_str_equal (member, "NameOwnerChanged") &&
      g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(sss)")))
    {
      const char *old_owner, *new_owner;

      g_variant_get (parameters, "(&s&s&s)", NULL, &old_owner, &new_owner);
      self->lost |= *old_owner != '\0';
      self->newcomer = *new_owner != '\0';
    }
  else if (self->service != NULL && g_strcmp0 (sender, self->service) == 0 &&
           g_str_equal (member, "Configure") &&
           g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(a{sv})")))
    {
      g_autoptr (GVariant) settings = g_variant_get_child_value (parameters, 0);

      self->configure (settings, self->user_data);
    }
}

static void
on_closed (PerfChannel *self)
{
  self->closed = TRUE;
}

static GSocket *
get_socket (GIOStream *stream)
{
  if (!G_IS_SOCKET_CONNECTION (stream))
    return NULL;
  return g_socket_connection_get_socket (G_SOCKET_CONNECTION (stream));
}

static void
close_connection (PerfChannel *self)
{
  gint64 deadline = g_get_monotonic_time () + CLOSE_TIMEOUT_US;
  GSocket *socket;

  if (self->connection == NULL)
    return;

  /* An orderly close would wait for a stopped bus to read what is queued. */
  socket = get_socket (g_dbus_connection_get_stream (self->connection));
  if (socket != NULL)
    g_socket_shutdown (socket, TRUE, TRUE, NULL);
  while (!self->closed && g_get_monotonic_time () < deadline)
    perf_channel_wait (self, deadline);

  g_dbus_connection_signal_unsubscribe (self->connection, self->subscription);
  g_signal_handlers_disconnect_by_data (self->connection, self);
  g_clear_object (&self->connection);
  while (g_main_context_iteration (self->context, FALSE))
    ;
}

void
perf_channel_enter (PerfChannel *self)
{
  g_main_context_push_thread_default (self->context);
}

void
perf_channel_leave (PerfChannel *self)
{
  close_connection (self);
  g_main_context_pop_thread_default (self->context);
}

static void
remember_socket (PerfChannel *self, GSocket *socket)
{
  struct stat status;

  if (socket == NULL || fstat (g_socket_get_fd (socket), &status) != 0)
    return;
  self->socket_inode = status.st_ino;
  self->socket_fd = g_socket_get_fd (socket);
}

gboolean
perf_channel_open (PerfChannel *self, const char *address, GError **error)
{
  g_autoptr (GIOStream) stream = NULL;

  if (self->connection != NULL && !self->closed)
    return TRUE;

  close_connection (self);
  self->closed = self->lost = self->newcomer = FALSE;

  stream = g_dbus_address_get_stream_sync (address, NULL, self->stop, error);
  if (stream == NULL)
    return FALSE;
  remember_socket (self, get_socket (stream));

  /* We say Hello ourselves, since GDBus's own cannot be cancelled. */
  self->connection = g_dbus_connection_new_sync (
      stream, NULL, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT, NULL, self->stop, error);
  if (self->connection == NULL)
    return FALSE;

  g_signal_connect_swapped (self->connection, "closed", G_CALLBACK (on_closed), self);
  self->subscription =
      g_dbus_connection_signal_subscribe (self->connection, NULL, NULL, NULL, NULL, NULL,
                                          G_DBUS_SIGNAL_FLAGS_NONE, on_signal, self, NULL);

  if (call_for_success (self, PERFQ_DRIVER_NAME, "Hello", NULL, error) &&
      call_for_success (self, PERFQ_DRIVER_NAME, "AddMatch", g_variant_new ("(s)", OWNER_RULE),
                        error))
    return TRUE;

  close_connection (self);
  return FALSE;
}

GVariant *
perf_channel_register (PerfChannel *self, GVariant *parameters, GError **error)
{
  g_autoptr (GDBusMessage) reply = NULL;

  g_clear_pointer (&self->service, g_free);
  self->lost = self->newcomer = FALSE;

  reply = call (self, PERFQ_BUS_NAME, "Register", parameters, error);
  /* One that our call has started is no news. */
  if (reply != NULL && !self->lost)
    self->newcomer = FALSE;
  if (reply == NULL)
    return NULL;

  if (!g_str_equal (g_dbus_message_get_signature (reply), "oa{sv}") ||
      g_dbus_message_get_sender (reply) == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "The owner of " PERFQ_BUS_NAME " does not answer as perfqd does");
      return NULL;
    }

  self->service = g_strdup (g_dbus_message_get_sender (reply));
  return g_variant_get_child_value (g_dbus_message_get_body (reply), 1);
}

gboolean
perf_channel_submit (PerfChannel *self, GVariant *parameters, GError **error)
{
  return call_for_success (self, self->service, "Submit", parameters, error);
}

gboolean
perf_channel_error_is (const GError *error, const char *name)
{
  g_autofree char *remote = g_dbus_error_get_remote_error (error);
  g_autofree char *wanted = g_strconcat (PERFQ_BUS_NAME ".Error.", name, NULL);

  return g_strcmp0 (remote, wanted) == 0;
}

gboolean
perf_channel_error_is_absence (const GError *error)
{
  return g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_SERVICE_UNKNOWN) ||
         g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_NAME_HAS_NO_OWNER);
}
