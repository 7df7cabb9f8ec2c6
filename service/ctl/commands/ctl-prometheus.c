/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-prometheus.h"

#include <glib-unix.h>
#include <libsoup/soup.h>

#include "ctl-exposition.h"
#include "ctl-output.h"
#include "pq-amount.h"

#define DEFAULT_MAX_SERIES 20000
#define LARGEST_MAX_SERIES 1000000

/* Under Prometheus's own ten seconds, so that it gets our words and not a timeout. */
#define CALL_TIMEOUT_MS 5000

/* A client that says or reads nothing for this long gives its descriptor back. */
#define IDLE_TIMEOUT_S 30

typedef struct
{
  const CtlOptions *options;
  GDBusConnection *bus; /* (owned) (nullable) */
  CtlSeries *series;
  guint64 start_ns;
  gboolean has_baseline;
  gboolean failing;
  gboolean said_own_only;
} Exporter;

static GString *
scrape (Exporter *self, GError **error)
{
  const CtlFilter *filter = &self->options->filter;
  g_autoptr (CtlRoot) root = NULL;
  g_autoptr (GPtrArray) apps = NULL;
  CtlStatistics *statistics;
  gboolean has_past;
  GString *text;

  if (self->bus != NULL && g_dbus_connection_is_closed (self->bus))
    g_clear_object (&self->bus);
  if ((self->bus == NULL && (self->bus = ctl_service_connect (self->options, error)) == NULL) ||
      (root = ctl_root_fetch (self->bus, error)) == NULL ||
      (apps = ctl_apps_fetch (self->bus, filter, error)) == NULL ||
      (statistics = ctl_statistics_fetch (self->bus, filter, error)) == NULL)
    return NULL;

  if (statistics->own_only && !self->said_own_only)
    ctl_warn (CTL_OWN_ONLY_NOTE);
  self->said_own_only = statistics->own_only;

  /* An earlier exporter may have shown more than perfqd has now, or shared it out otherwise.
   * Prometheus would take the fall for a reset, and all that we began with for new traffic. */
  has_past = !self->has_baseline && statistics->since_ns < self->start_ns;
  self->has_baseline = TRUE;
  ctl_series_update (self->series, statistics);
  if (has_past)
    ctl_series_zero (self->series);

  text = g_string_new (NULL);
  ctl_exposition_add_queries (text, self->series);
  ctl_exposition_add_service (text, root, apps);
  return text;
}

/* If perfqd is away, the first scrape that works does this instead. */
static void
take_baseline (Exporter *self)
{
  G_GNUC_UNUSED g_autoptr (GString) unused = scrape (self, NULL);
}

/* Takes @text. */
static void
respond (SoupServerMessage *message, guint status, const char *type, char *text)
{
  /* libsoup 3.2 never notices that a client has closed a connection between requests. */
  soup_message_headers_replace (soup_server_message_get_response_headers (message), "Connection",
                                "close");
  soup_server_message_set_status (message, status, NULL);
  soup_server_message_set_response (message, type, SOUP_MEMORY_TAKE, text, strlen (text));
}

static void
refuse (SoupServerMessage *message, guint status, const char *why)
{
  respond (message, status, "text/plain; charset=utf-8", g_strconcat (why, "\n", NULL));
}

static void
serve_metrics (Exporter *self, SoupServerMessage *message)
{
  g_autoptr (GError) error = NULL;
  GString *text = scrape (self, &error);

  if (text != NULL)
    respond (message, SOUP_STATUS_OK, CTL_EXPOSITION_TYPE, g_string_free (text, FALSE));
  else
    refuse (message, SOUP_STATUS_SERVICE_UNAVAILABLE, error->message);

  if (error != NULL && !self->failing)
    ctl_warn ("Scrapes are failing: %s", error->message);
  else if (error == NULL && self->failing)
    ctl_warn ("Scrapes work again.");
  self->failing = error != NULL;
}

static void
on_request (SoupServer *server,
            SoupServerMessage *message,
            const char *path,
            GHashTable *query,
            gpointer user_data)
{
  const char *method = soup_server_message_get_method (message);

  if (!g_str_equal (path, "/metrics"))
    refuse (message, SOUP_STATUS_NOT_FOUND, "perfq's metrics are at /metrics.");
  else if (method == SOUP_METHOD_GET || method == SOUP_METHOD_HEAD)
    serve_metrics (user_data, message);
  else
    {
      soup_message_headers_replace (soup_server_message_get_response_headers (message), "Allow",
                                    "GET, HEAD");
      refuse (message, SOUP_STATUS_METHOD_NOT_ALLOWED, "Use GET.");
    }
}

/* No request needs a body, and libsoup would keep one of any size. */
static void
on_request_started (SoupServer *server, SoupServerMessage *message, gpointer user_data)
{
  soup_message_body_set_accumulate (soup_server_message_get_request_body (message), FALSE);
}

static GInetAddress *
resolve (const char *host, GError **error)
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
    address = resolve (bracketed ? g_strstrip (g_strdelimit (host, "[]", ' ')) : host, error);
  return address != NULL ? g_inet_socket_address_new (address, (guint16) port) : NULL;
}

/* libsoup 3.2's own listener leaks every socket that it accepts. */
static gboolean
on_incoming (SoupServer *server, GSocketConnection *connection)
{
  g_autoptr (GSocketAddress) local = g_socket_connection_get_local_address (connection, NULL);
  g_autoptr (GSocketAddress) remote = g_socket_connection_get_remote_address (connection, NULL);

  g_socket_set_timeout (g_socket_connection_get_socket (connection), IDLE_TIMEOUT_S);
  if (local != NULL && remote != NULL)
    soup_server_accept_iostream (server, G_IO_STREAM (connection), local, remote, NULL);
  return TRUE;
}

static gboolean
listen_on (GSocketListener *listener, const char *text, GError **error)
{
  g_autoptr (GSocketAddress) address = parse_address (text, error);
  g_autoptr (GSocketAddress) bound = NULL;
  g_autofree char *authority = NULL;

  if (address == NULL)
    return FALSE;
  if (!g_socket_listener_add_address (listener, address, G_SOCKET_TYPE_STREAM,
                                      G_SOCKET_PROTOCOL_TCP, NULL, &bound, error))
    return FALSE;

  authority = g_socket_connectable_to_string (G_SOCKET_CONNECTABLE (bound));
  ctl_print ("Serving http://%s/metrics\n", authority);
  return ctl_output_flush (error);
}

static gboolean
on_stop (gpointer stopped)
{
  *(gboolean *) stopped = TRUE;
  return G_SOURCE_CONTINUE;
}

gboolean
ctl_prometheus_serve (const CtlOptions *options,
                      const char *listen,
                      const char *max_series,
                      GError **error)
{
  g_autoptr (CtlSeries) series = NULL;
  g_autoptr (SoupServer) server = soup_server_new (NULL, NULL);
  g_autoptr (GSocketService) service = g_socket_service_new ();
  Exporter self = { options, .start_ns = (guint64) g_get_real_time () * 1000 };
  guint64 cap = DEFAULT_MAX_SERIES;
  gboolean stopped = FALSE;
  gboolean listening;
  guint handlers[2];

  if (max_series != NULL && !pq_parse_count (max_series, 0, LARGEST_MAX_SERIES, &cap, error))
    return FALSE;
  if (options->filter.pid != 0)
    return ctl_usage_error (error, "Statistics outlive processes, so give --app a name here.");

  self.series = series = ctl_series_new ((guint) cap);
  ctl_service_set_unattended (CALL_TIMEOUT_MS);
  soup_server_add_handler (server, NULL, on_request, &self, NULL);
  g_signal_connect (server, "request-started", G_CALLBACK (on_request_started), NULL);
  g_signal_connect_swapped (service, "incoming", G_CALLBACK (on_incoming), server);
  handlers[0] = g_unix_signal_add (SIGINT, on_stop, &stopped);
  handlers[1] = g_unix_signal_add (SIGTERM, on_stop, &stopped);

  take_baseline (&self);
  listening = listen_on (G_SOCKET_LISTENER (service), listen, error);
  while (listening && !stopped)
    g_main_context_iteration (NULL, TRUE);

  g_socket_service_stop (service);
  g_source_remove (handlers[0]);
  g_source_remove (handlers[1]);
  ctl_service_disconnect (&self.bus);
  return listening;
}
