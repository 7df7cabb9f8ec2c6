/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-listener.h"

#include <glib-unix.h>
#include <poll.h>
#include <sys/socket.h>

#include "ctl-options.h"
#include "ctl-output.h"

#define MAX_CLIENTS 64
#define MAX_UNREAD_BYTES ((gsize) 32 * 1024 * 1024)

/* A client that says or reads nothing for this long gives its descriptor back. */
#define IDLE_TIMEOUT_S 30

/* The socket stays ready while accepting fails, so it is left alone for this long. */
#define REST_MS 250

typedef struct
{
  GSocket *socket;        /* (owned) */
  GSocketAddress *remote; /* (owned) the very object that its messages have */
  GBytes *answer;         /* (owned) (nullable) */
} Client;

struct _CtlListener
{
  SoupServer *server;
  GSocket *socket;    /* (owned) */
  GPtrArray *clients; /* (owned) (element-type Client) oldest first */
  guint source;       /* watches the socket, or ends a rest */
  gboolean failing;
};

static void
client_free (gpointer data)
{
  Client *client = data;

  g_clear_pointer (&client->answer, g_bytes_unref);
  g_object_unref (client->remote);
  g_object_unref (client->socket);
  g_free (client);
}

/* libsoup then meets an error, and closes the socket. Without lingering, the kernel drops what
 * is unsent too. */
static void
cut_off_client (CtlListener *self, guint index)
{
  Client *client = self->clients->pdata[index];
  const struct linger none = { .l_onoff = 1 };

  if (!g_socket_is_closed (client->socket))
    {
      setsockopt (g_socket_get_fd (client->socket), SOL_SOCKET, SO_LINGER, &none, sizeof none);
      g_socket_shutdown (client->socket, TRUE, TRUE, NULL);
    }
  g_ptr_array_remove_index (self->clients, index);
}

void
ctl_listener_prune (CtlListener *self)
{
  for (guint i = self->clients->len; i-- > 0;)
    if (g_socket_is_closed (((Client *) self->clients->pdata[i])->socket))
      g_ptr_array_remove_index (self->clients, i);
}

/* NULL if it has been cut off. */
static Client *
find_client (CtlListener *self, SoupServerMessage *message)
{
  GSocketAddress *remote = soup_server_message_get_remote_address (message);

  for (guint i = 0; i < self->clients->len; i++)
    if (((Client *) self->clients->pdata[i])->remote == remote)
      return self->clients->pdata[i];
  return NULL;
}

gboolean
ctl_listener_is_awaited (CtlListener *self, SoupServerMessage *message)
{
  const Client *client = find_client (self, message);
  struct pollfd hangup = { .events = POLLRDHUP };

  if (client == NULL)
    return FALSE;
  hangup.fd = g_socket_get_fd (client->socket);
  return poll (&hangup, 1, 0) <= 0;
}

void
ctl_listener_charge (CtlListener *self, SoupServerMessage *message, GBytes *answer)
{
  g_autoptr (GHashTable) kept = g_hash_table_new (NULL, NULL);
  Client *charged = find_client (self, message);
  gsize size = g_bytes_get_size (answer);

  g_assert (charged != NULL);
  g_clear_pointer (&charged->answer, g_bytes_unref);
  charged->answer = g_bytes_ref (answer);

  /* The newest answer is sent whatever its size. */
  g_hash_table_add (kept, answer);
  for (guint i = self->clients->len; i-- > 0;)
    {
      GBytes *unread = ((Client *) self->clients->pdata[i])->answer;

      if (unread == NULL || g_hash_table_contains (kept, unread))
        continue;
      size += g_bytes_get_size (unread);
      if (size <= MAX_UNREAD_BYTES)
        g_hash_table_add (kept, unread);
      else
        cut_off_client (self, i);
    }
}

static void
add_client (CtlListener *self, GSocket *socket)
{
  g_autoptr (GSocketConnection) connection = g_socket_connection_factory_create_connection (socket);
  g_autoptr (GSocketAddress) local = g_socket_get_local_address (socket, NULL);
  g_autoptr (GSocketAddress) remote = g_socket_get_remote_address (socket, NULL);
  Client *client;

  if (local == NULL || remote == NULL)
    return;

  ctl_listener_prune (self);
  if (self->clients->len == MAX_CLIENTS)
    cut_off_client (self, 0);

  client = g_new (Client, 1);
  *client = (Client){ g_object_ref (socket), g_object_ref (remote) };
  g_ptr_array_add (self->clients, client);
  g_socket_set_timeout (socket, IDLE_TIMEOUT_S);
  soup_server_accept_iostream (self->server, G_IO_STREAM (connection), local, remote, NULL);
}

static void watch_socket (gpointer user_data);

/* libsoup 3.2's own listener leaks every socket that it accepts, and GSocketService tries again
 * at once after a failure. */
static gboolean
on_incoming (int fd, GIOCondition condition, gpointer user_data)
{
  g_autoptr (GPtrArray) sockets = g_ptr_array_new_with_free_func (g_object_unref);
  CtlListener *self = user_data;
  g_autoptr (GError) error = NULL;

  /* Half of the cap, so that each has a turn to be read before later ones could push it out. */
  for (guint i = 0; i < MAX_CLIENTS / 2 && error == NULL; i++)
    {
      GSocket *socket = g_socket_accept (self->socket, NULL, &error);

      if (socket != NULL)
        g_ptr_array_add (sockets, socket);
    }
  /* libsoup may answer at once, and one that connects after that must not share the answer. */
  for (guint i = 0; i < sockets->len; i++)
    add_client (self, sockets->pdata[i]);

  if (error == NULL || g_error_matches (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK))
    {
      self->failing = FALSE;
      return G_SOURCE_CONTINUE;
    }

  if (!self->failing)
    ctl_warn ("Clients have to wait: %s", error->message);
  self->failing = TRUE;
  self->source = g_timeout_add_once (REST_MS, watch_socket, self);
  return G_SOURCE_REMOVE;
}

static void
watch_socket (gpointer user_data)
{
  CtlListener *self = user_data;

  self->source = g_unix_fd_add (g_socket_get_fd (self->socket), G_IO_IN, on_incoming, self);
}

static GInetAddress *
resolve_host (const char *host, GError **error)
{
  g_autoptr (GResolver) resolver = g_resolver_get_default ();
  g_autolist (GInetAddress) addresses = g_resolver_lookup_by_name (resolver, host, NULL, error);

  /* "localhost" may give ::1 first, where a scraper of 127.0.0.1 would find nothing. */
  for (GList *link = addresses; link != NULL; link = link->next)
    if (g_inet_address_get_family (link->data) == G_SOCKET_FAMILY_IPV4)
      return g_object_ref (link->data);
  return addresses != NULL ? g_object_ref (addresses->data) : NULL;
}

static GSocketAddress *
parse_address (const char *typed, GError **error)
{
  g_autofree char *text = g_strstrip (g_utf8_make_valid (typed, -1));
  const char *colon = strrchr (text, ':');
  g_autofree char *host = g_strndup (text, colon != NULL ? colon - text : 0);
  g_autoptr (GInetAddress) address = NULL;
  gboolean bracketed = *host == '[' && g_str_has_suffix (host, "]");
  guint64 port;

  if (!g_ascii_string_to_unsigned (colon != NULL ? colon + 1 : text, 10, 0, G_MAXUINT16, &port,
                                   NULL) ||
      (!bracketed && strpbrk (host, ":/") != NULL))
    {
      ctl_usage_error (error, "“%s” is not ADDRESS:PORT, such as 127.0.0.1:9464 or [::1]:9464.",
                       text);
      return NULL;
    }

  /* Query names can be private, so the network gets them only when an address says so. */
  if (*host == '\0')
    address = g_inet_address_new_loopback (G_SOCKET_FAMILY_IPV4);
  else
    address = resolve_host (bracketed ? g_strstrip (g_strdelimit (host, "[]", ' ')) : host, error);
  return address != NULL ? g_inet_socket_address_new (address, (guint16) port) : NULL;
}

CtlListener *
ctl_listener_new (SoupServer *server, const char *address, GError **error)
{
  g_autoptr (GSocketAddress) parsed = parse_address (address, error);
  g_autoptr (GSocket) socket = NULL;
  CtlListener *self;

  if (parsed == NULL)
    return NULL;
  socket = g_socket_new (g_socket_address_get_family (parsed), G_SOCKET_TYPE_STREAM,
                         G_SOCKET_PROTOCOL_TCP, error);
  if (socket == NULL)
    return NULL;

  g_socket_set_blocking (socket, FALSE);
  g_socket_set_listen_backlog (socket, 2 * MAX_CLIENTS);
  if (!g_socket_bind (socket, parsed, TRUE, error) || !g_socket_listen (socket, error))
    return NULL;

  self = g_new (CtlListener, 1);
  *self = (CtlListener){ server, g_steal_pointer (&socket),
                         g_ptr_array_new_with_free_func (client_free) };
  watch_socket (self);
  return self;
}

void
ctl_listener_free (CtlListener *self)
{
  g_source_remove (self->source);
  g_ptr_array_unref (self->clients);
  g_object_unref (self->socket);
  g_free (self);
}

char *
ctl_listener_dup_authority (CtlListener *self)
{
  g_autoptr (GSocketAddress) bound = g_socket_get_local_address (self->socket, NULL);

  return g_socket_connectable_to_string (G_SOCKET_CONNECTABLE (bound));
}
