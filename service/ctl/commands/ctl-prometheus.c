/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-prometheus.h"

#include <glib-unix.h>

#include "ctl-exposition.h"
#include "ctl-listener.h"
#include "ctl-output.h"
#include "pq-amount.h"
#include "pq-client-statistics.h"

#define DEFAULT_MAX_SERIES 20000
#define LARGEST_MAX_SERIES 1000000

/* Under Prometheus's own ten seconds, so that it gets our words and not a timeout. */
#define CALL_TIMEOUT_MS 5000

typedef struct
{
  const CtlOptions *options;
  GDBusConnection *bus; /* (owned) (nullable) */
  CtlSeries *series;
  CtlListener *listener;

  /* (owned) (nullable) The outcome of this turn's scrape. The clients that the same turn of the
   * main context serves were all waiting before it began, so they share it. */
  GBytes *metrics;
  GError *failure;

  guint64 start_ns;
  gboolean has_baseline;
  gboolean failing;
  gboolean said_own_only;
} Exporter;

static GString *
make_scrape (Exporter *self, GError **error)
{
  const PqFilter *filter = &self->options->filter;
  g_autoptr (PqRoot) root = NULL;
  g_autoptr (GPtrArray) apps = NULL;
  PqStatistics *statistics;
  gboolean has_past;
  GString *text;

  if (self->bus != NULL && g_dbus_connection_is_closed (self->bus))
    g_clear_object (&self->bus);
  if ((self->bus == NULL && (self->bus = pq_client_connect (&self->options->bus, error)) == NULL) ||
      (root = pq_root_fetch (self->bus, error)) == NULL ||
      (apps = pq_apps_fetch (self->bus, filter, error)) == NULL ||
      (statistics = pq_statistics_fetch (self->bus, filter, error)) == NULL)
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
  G_GNUC_UNUSED g_autoptr (GString) unused = make_scrape (self, NULL);
}

static void
send_response (SoupServerMessage *message, guint status, const char *type, GBytes *body)
{
  SoupMessageHeaders *headers = soup_server_message_get_response_headers (message);

  /* libsoup 3.2 never notices that a client has closed a connection between requests. */
  soup_message_headers_replace (headers, "Connection", "close");
  soup_message_headers_replace (headers, "Content-Type", type);
  soup_server_message_set_status (message, status, NULL);
  soup_message_body_append_bytes (soup_server_message_get_response_body (message), body);
}

static void
refuse_request (SoupServerMessage *message, guint status, const char *why)
{
  g_autoptr (GBytes) body = g_bytes_new_take (g_strconcat (why, "\n", NULL), strlen (why) + 1);

  send_response (message, status, "text/plain; charset=utf-8", body);
}

static void
refresh_metrics (Exporter *self)
{
  GString *text = make_scrape (self, &self->failure);

  if (text != NULL)
    self->metrics = g_string_free_to_bytes (text);

  if (text == NULL && !self->failing)
    ctl_warn ("Scrapes are failing: %s", self->failure->message);
  else if (text != NULL && self->failing)
    ctl_warn ("Scrapes work again.");
  self->failing = text == NULL;
}

static void
serve_metrics (Exporter *self, SoupServerMessage *message)
{
  /* One that has only stopped sending looks the same as one that has gone, and can read this. */
  if (!ctl_listener_is_awaited (self->listener, message))
    {
      refuse_request (message, SOUP_STATUS_BAD_REQUEST,
                      "Keep the connection open in both directions until the metrics have come.");
      return;
    }

  if (self->metrics == NULL && self->failure == NULL)
    refresh_metrics (self);
  if (self->failure != NULL)
    {
      refuse_request (message, SOUP_STATUS_SERVICE_UNAVAILABLE, self->failure->message);
      return;
    }

  ctl_listener_charge (self->listener, message, self->metrics);
  send_response (message, SOUP_STATUS_OK, CTL_EXPOSITION_TYPE, self->metrics);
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
    refuse_request (message, SOUP_STATUS_NOT_FOUND, "perfq's metrics are at /metrics.");
  else if (method == SOUP_METHOD_GET || method == SOUP_METHOD_HEAD)
    serve_metrics (user_data, message);
  else
    {
      soup_message_headers_replace (soup_server_message_get_response_headers (message), "Allow",
                                    "GET, HEAD");
      refuse_request (message, SOUP_STATUS_METHOD_NOT_ALLOWED, "Use GET.");
    }
}

/* No request needs a body, and libsoup would keep one of any size. */
static void
on_request_started (SoupServer *server, SoupServerMessage *message, gpointer user_data)
{
  soup_message_body_set_accumulate (soup_server_message_get_request_body (message), FALSE);
}

static gboolean
on_stop (gpointer stopped)
{
  *(gboolean *) stopped = TRUE;
  return G_SOURCE_CONTINUE;
}

static gboolean
serve_until_stopped (Exporter *self, GError **error)
{
  g_autofree char *authority = ctl_listener_dup_authority (self->listener);
  gboolean stopped = FALSE;
  guint on_interrupt = g_unix_signal_add (SIGINT, on_stop, &stopped);
  guint on_terminate = g_unix_signal_add (SIGTERM, on_stop, &stopped);
  gboolean announced;

  take_baseline (self);
  ctl_print ("Serving http://%s/metrics\n", authority);
  announced = ctl_output_flush (error);
  while (announced && !stopped)
    {
      g_main_context_iteration (NULL, TRUE);
      g_clear_pointer (&self->metrics, g_bytes_unref);
      g_clear_error (&self->failure);
      ctl_listener_prune (self->listener);
    }

  g_source_remove (on_interrupt);
  g_source_remove (on_terminate);
  pq_client_disconnect (&self->bus);
  return announced;
}

gboolean
ctl_prometheus_serve (const CtlOptions *options,
                      const char *listen,
                      const char *max_series,
                      GError **error)
{
  g_autoptr (CtlSeries) series = NULL;
  g_autoptr (SoupServer) server = soup_server_new (NULL, NULL);
  g_autoptr (CtlListener) listener = NULL;
  Exporter self = { options, .start_ns = (guint64) g_get_real_time () * 1000 };
  guint64 cap = DEFAULT_MAX_SERIES;

  if (max_series != NULL && !pq_parse_count (max_series, 0, LARGEST_MAX_SERIES, &cap, error))
    return FALSE;
  if (options->filter.pid != 0)
    return ctl_usage_error (error, "Statistics outlive processes, so give --app a name here.");

  self.series = series = ctl_series_new ((guint) cap);
  pq_client_set_unattended (CALL_TIMEOUT_MS);
  soup_server_add_handler (server, NULL, on_request, &self, NULL);
  g_signal_connect (server, "request-started", G_CALLBACK (on_request_started), NULL);
  self.listener = listener = ctl_listener_new (server, listen, error);
  return listener != NULL && serve_until_stopped (&self, error);
}
