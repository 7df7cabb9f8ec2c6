/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-watchdog.h"

#include "perfq-bus.h"

#include <linux/sockios.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

/* From a message to the ping behind it, and from there to trying another connection. */
#define STEP_MS 250
/* A bus that was itself stopped has this long to catch up, once it has answered the other. */
#define GRACE_MS 1000
/* How often the socket is looked at meanwhile. */
#define LOOK_MS 100
/* More than a second's worth of usual signals. */
#define MAX_UNCONFIRMED_BYTES ((gsize) 2 * 1024 * 1024)

/* A GAtomicRcBox, since GDBus's thread may still be in the filter when it is freed. */
struct _PerfdWatchdog
{
  atomic_bool has_sent; /* since the last ping */

  GDBusConnection *connection; /* (owned) NULL once freed */
  const char *address;
  PerfdStalledFunc stalled;
  gpointer user_data;
  guint filter;

  gsize unconfirmed_bytes;
  gsize pinged_bytes; /* those that the ping will confirm */

  /* These are set only while a ping is unanswered. */
  GCancellable *ping; /* (owned) cancels all that is under way */
  guint timer;
  GDBusConnection *fresh; /* (owned) */
  int unsent;             /* in the socket, at the last look */
  guint quiet_ms;
};

static void
end_round (PerfdWatchdog *self)
{
  g_cancellable_cancel (self->ping);
  g_clear_object (&self->ping);
  g_clear_handle_id (&self->timer, g_source_remove);
  if (self->fresh != NULL)
    g_dbus_connection_close (self->fresh, NULL, NULL, NULL);
  g_clear_object (&self->fresh);
}

/* At low priority, so that an answer which has arrived is seen first. */
static void
start_timer (PerfdWatchdog *self, guint ms, GSourceFunc func)
{
  self->timer = g_timeout_add_full (G_PRIORITY_LOW, ms, func, self, NULL);
}

/* @request is SIOCINQ or SIOCOUTQ. */
static int
measure_queue (PerfdWatchdog *self, unsigned long request)
{
  GIOStream *stream = g_dbus_connection_get_stream (self->connection);
  int size = 0;

  if (G_IS_SOCKET_CONNECTION (stream))
    ioctl (g_socket_get_fd (g_socket_connection_get_socket (G_SOCKET_CONNECTION (stream))), request,
           &size);
  return size;
}

/* With a thousand applications the ping or its answer can be seconds behind other messages. The
 * bus has not stalled while it takes ours, and the answer may be among those that we have yet to
 * read. */
static gboolean
look_for_stall (gpointer user_data)
{
  PerfdWatchdog *self = user_data;
  g_autoptr (GDBusConnection) fresh = NULL;
  int unsent = measure_queue (self, SIOCOUTQ);

  if (unsent < self->unsent)
    self->quiet_ms = 0;
  else if (measure_queue (self, SIOCINQ) == 0)
    self->quiet_ms += LOOK_MS;
  self->unsent = unsent;
  if (self->quiet_ms < GRACE_MS)
    return G_SOURCE_CONTINUE;

  fresh = g_steal_pointer (&self->fresh);
  self->timer = 0;
  self->stalled (fresh, self->user_data);
  return G_SOURCE_REMOVE;
}

static gboolean connect_afresh (gpointer user_data);

static void
on_connected (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  GDBusConnection *fresh = perfq_bus_connect_finish (source, result, &error);
  PerfdWatchdog *self = user_data;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  self->fresh = fresh;
  self->unsent = measure_queue (self, SIOCOUTQ);
  self->quiet_ms = 0;
  if (fresh != NULL)
    start_timer (self, LOOK_MS, look_for_stall);
  else
    start_timer (self, GRACE_MS, connect_afresh);
}

static gboolean
connect_afresh (gpointer user_data)
{
  PerfdWatchdog *self = user_data;

  self->timer = 0;
  perfq_bus_connect_async (self->address, self->ping, on_connected, self);
  return G_SOURCE_REMOVE;
}

static void
on_answer (GObject *connection, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (connection), result, &error);
  PerfdWatchdog *self = user_data;

  if (reply == NULL && g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  self->unconfirmed_bytes -= self->pinged_bytes;
  end_round (self);
}

static gboolean
send_ping (gpointer user_data)
{
  PerfdWatchdog *self = user_data;

  if (self->connection == NULL)
    return G_SOURCE_REMOVE;
  if (self->ping != NULL)
    return G_SOURCE_CONTINUE;

  self->has_sent = FALSE;
  self->pinged_bytes = self->unconfirmed_bytes;
  self->ping = g_cancellable_new ();
  g_dbus_connection_call (self->connection, PERFQ_DRIVER_NAME, PERFQ_DRIVER_PATH, PERFQ_DRIVER_NAME,
                          "GetId", NULL, NULL, G_DBUS_CALL_FLAGS_NONE, G_MAXINT, self->ping,
                          on_answer, self);
  start_timer (self, STEP_MS, connect_afresh);
  return G_SOURCE_REMOVE;
}

/* In GDBus's thread. */
static GDBusMessage *
filter_message (GDBusConnection *connection,
                GDBusMessage *message,
                gboolean incoming,
                gpointer user_data)
{
  PerfdWatchdog *self = user_data;

  if (!incoming && g_strcmp0 (g_dbus_message_get_member (message), "GetId") != 0 &&
      !atomic_exchange (&self->has_sent, TRUE))
    g_timeout_add_full (G_PRIORITY_DEFAULT, STEP_MS, send_ping, g_atomic_rc_box_acquire (self),
                        g_atomic_rc_box_release);
  return message;
}

PerfdWatchdog *
perfd_watchdog_new (GDBusConnection *connection,
                    const char *address,
                    PerfdStalledFunc stalled,
                    gpointer user_data)
{
  PerfdWatchdog *self = g_atomic_rc_box_new0 (PerfdWatchdog);

  self->connection = g_object_ref (connection);
  self->address = address;
  self->stalled = stalled;
  self->user_data = user_data;
  self->filter = g_dbus_connection_add_filter (
      connection, filter_message, g_atomic_rc_box_acquire (self), g_atomic_rc_box_release);
  return self;
}

void
perfd_watchdog_free (PerfdWatchdog *self)
{
  end_round (self);
  g_dbus_connection_remove_filter (self->connection, self->filter);
  g_clear_object (&self->connection);
  g_atomic_rc_box_release (self);
}

void
perfd_watchdog_count (PerfdWatchdog *self, gsize size)
{
  self->unconfirmed_bytes += size;
}

gboolean
perfd_watchdog_is_behind (PerfdWatchdog *self)
{
  return self->unconfirmed_bytes > MAX_UNCONFIRMED_BYTES;
}
