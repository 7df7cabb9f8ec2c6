/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-clickhouse-server.h"

#include <libsoup/soup.h>

#include "ctl-clickhouse-row.h"
#include "ctl-options.h"

#define DEFAULT_TABLE "perfq_query_log"
#define DEFAULT_PORT 8123
#define TIMEOUT_SECONDS 60

/* Of a reply, and of the password's file. */
#define MAX_TEXT_BYTES 4096

static const char *const yes_or_no[] = { "1", "0", NULL };
static const char *const nothing[] = { "", NULL };

struct _CtlClickhouseServer
{
  GUri *uri;            /* (owned) without a user */
  char *table;          /* (owned) quoted */
  char *description;    /* (owned) */
  char *password;       /* (owned) */
  char *credentials;    /* (owned) for Basic authentication */
  SoupSession *session; /* (owned) */
  gboolean is_prepared;
};

void
ctl_clickhouse_target_clear (CtlClickhouseTarget *self)
{
  g_free (self->url);
  g_free (self->table);
  g_free (self->user);
  g_free (self->password_file);
}

/* No error quotes the URL, which may have a password in it. */
static GUri *
parse_url (const char *typed, GError **error)
{
  g_autofree char *text = g_strstrip (g_utf8_make_valid (typed, -1));
  gboolean has_scheme = strstr (text, "://") != NULL;
  g_autofree char *whole = g_strconcat (has_scheme ? "" : "http://", text, NULL);
  g_autoptr (GUri) uri = g_uri_parse (whole, SOUP_HTTP_URI_FLAGS, NULL);
  g_autofree char *host = NULL;

  /* A password with a slash or a question mark passes for a port and a path. */
  if (g_regex_match_simple ("^[^:]*://[^:@]*:.*@|[?&](user|password)=", whole, G_REGEX_CASELESS,
                            0) ||
      (uri != NULL && g_uri_get_password (uri) != NULL))
    {
      ctl_usage_error (error,
                       "Every user can see a command line, so the URL may not have credentials. "
                       "Use --user, and --password-file or CLICKHOUSE_PASSWORD.");
      return NULL;
    }
  if (uri == NULL || g_uri_get_host (uri) == NULL || *g_uri_get_host (uri) == '\0' ||
      g_uri_get_fragment (uri) != NULL ||
      !g_strv_contains ((const char *[]){ "http", "https", NULL }, g_uri_get_scheme (uri)))
    {
      ctl_usage_error (error, "--clickhouse needs the URL of the server's HTTP interface, such as "
                              "http://localhost:8123.");
      return NULL;
    }

  host = g_ascii_strdown (g_uri_get_host (uri), -1);
  return soup_uri_copy (uri, SOUP_URI_HOST, host, SOUP_URI_PORT,
                        has_scheme || strchr (text, ':') != NULL ? g_uri_get_port (uri)
                                                                 : DEFAULT_PORT,
                        SOUP_URI_NONE);
}

static gboolean
set_table (CtlClickhouseServer *self, const char *typed, GError **error)
{
  g_autofree char *name = g_strstrip (g_utf8_make_valid (typed, -1));
  g_autofree char *url = g_uri_to_string (self->uri);
  GString *quoted;

  if (!g_regex_match_simple ("^([A-Za-z0-9_-]+\\.)?[A-Za-z0-9_-]+$", name, 0, 0))
    return ctl_usage_error (
        error,
        "“%s” is not a table's name. Give NAME or DATABASE.NAME, of letters, digits, “_” and “-”.",
        name);

  quoted = g_string_new (name);
  g_string_replace (quoted, ".", "`.`", 0);
  self->table = g_string_free (g_string_append_c (g_string_prepend_c (quoted, '`'), '`'), FALSE);
  self->description = g_strdup_printf ("%s at %s", name, url);
  return TRUE;
}

static char *
read_text (GInputStream *stream, GError **error)
{
  g_autofree char *text = g_malloc0 (MAX_TEXT_BYTES + 1);

  if (!g_input_stream_read_all (stream, text, MAX_TEXT_BYTES, NULL, NULL, error))
    return NULL;
  return g_steal_pointer (&text);
}

/* The file's first line. */
static char *
read_password (const char *path, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileInputStream) stream = g_file_read (file, NULL, error);
  g_autofree char *text = stream != NULL ? read_text (G_INPUT_STREAM (stream), error) : NULL;
  const char *start;

  if (text == NULL)
    {
      g_prefix_error_literal (error, "Cannot read the password: ");
      return NULL;
    }
  start = g_str_has_prefix (text, "\ufeff") ? g_utf8_next_char (text) : text;
  return g_strndup (start, strcspn (start, "\r\n"));
}

static const char *
choose_user (const CtlClickhouseTarget *target, const char *from_url)
{
  const char *choices[] = { target->user, from_url, g_getenv ("CLICKHOUSE_USER") };

  for (guint i = 0; i < G_N_ELEMENTS (choices); i++)
    if (choices[i] != NULL && *choices[i] != '\0')
      return choices[i];
  return "default";
}

CtlClickhouseServer *
ctl_clickhouse_server_new (const CtlClickhouseTarget *target, GError **error)
{
  g_autoptr (CtlClickhouseServer) self = g_new0 (CtlClickhouseServer, 1);
  g_autoptr (GUri) uri = parse_url (target->url, error);
  const char *from_environment = g_getenv ("CLICKHOUSE_PASSWORD");
  g_autofree char *user = NULL;
  g_autofree char *pair = NULL;

  if (uri == NULL)
    return NULL;

  self->uri = soup_uri_copy (uri, SOUP_URI_USER, NULL, SOUP_URI_NONE);
  if (!set_table (self, target->table != NULL ? target->table : DEFAULT_TABLE, error))
    return NULL;

  if (target->password_file == NULL)
    self->password = g_strdup (from_environment != NULL ? from_environment : "");
  else if ((self->password = read_password (target->password_file, error)) == NULL)
    return NULL;

  user = g_uri_unescape_string (g_uri_get_user (uri), NULL);
  pair = g_strconcat (choose_user (target, user), ":", self->password, NULL);
  self->credentials = g_base64_encode ((const guchar *) pair, strlen (pair));
  self->session = soup_session_new_with_options ("timeout", TIMEOUT_SECONDS, "user-agent",
                                                 "perfqctl/" PACKAGE_VERSION, NULL);
  soup_session_remove_feature_by_type (self->session, SOUP_TYPE_AUTH_MANAGER);
  return g_steal_pointer (&self);
}

void
ctl_clickhouse_server_free (CtlClickhouseServer *self)
{
  g_clear_pointer (&self->uri, g_uri_unref);
  g_free (self->table);
  g_free (self->description);
  g_free (self->password);
  g_free (self->credentials);
  g_clear_object (&self->session);
  g_free (self);
}

const char *
ctl_clickhouse_server_describe (CtlClickhouseServer *self)
{
  return self->description;
}

/* A proxy's error page may quote the request. */
static void
set_error (CtlClickhouseServer *self, const char *lead, const char *words, GError **error)
{
  g_autoptr (GString) text = g_string_new (words);

  g_string_replace (text, self->credentials, "***", 0);
  if (*self->password != '\0')
    g_string_replace (text, self->password, "***", 0);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot send to %s: %s%s", self->description,
               lead, g_strstrip (g_strdelimit (text->str, "\r\n", ' ')));
  self->is_prepared = FALSE;
}

static SoupMessage *
new_message (CtlClickhouseServer *self, const char *sql, const GString *data)
{
  const char *given = g_uri_get_query (self->uri);
  g_autofree char *own = soup_form_encode ("query", sql, NULL);
  g_autofree char *query = g_strjoin ("&", own, given, NULL);
  g_autoptr (GUri) uri = soup_uri_copy (self->uri, SOUP_URI_QUERY, query, SOUP_URI_NONE);
  g_autoptr (GBytes) body =
      g_bytes_new_static (data != NULL ? data->str : "\n", data != NULL ? data->len : 1);
  g_autofree char *authorization = g_strconcat ("Basic ", self->credentials, NULL);
  SoupMessage *message = soup_message_new_from_uri (SOUP_METHOD_POST, uri);

  /* A redirect would take the password elsewhere, and lose the rows. */
  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT | SOUP_MESSAGE_NEW_CONNECTION);
  soup_message_headers_append (soup_message_get_request_headers (message), "Authorization",
                               authorization);
  soup_message_headers_append (soup_message_get_request_headers (message), "Connection", "close");
  soup_message_set_request_body_from_bytes (message, "text/plain; charset=utf-8", body);
  return message;
}

/* Returns the reply. Any web server can say 200, so the reply has to be one of @expected too. */
static char *
run (CtlClickhouseServer *self,
     const char *sql,
     const GString *data,
     const char *const *expected,
     GError **error)
{
  g_autoptr (SoupMessage) message = new_message (self, sql, data);
  g_autoptr (GError) cause = NULL;
  g_autoptr (GInputStream) stream = soup_session_send (self->session, message, NULL, &cause);
  g_autofree char *reply = stream != NULL ? read_text (stream, &cause) : NULL;
  guint status = soup_message_get_status (message);
  g_autofree char *lead = g_strdup_printf ("the server answered with status %u%s", status,
                                           reply != NULL && *reply != '\0' ? ": " : ".");

  if (reply == NULL)
    set_error (self, "", cause->message, error);
  else if (status != SOUP_STATUS_OK)
    set_error (self, lead, reply, error);
  else if (!g_strv_contains (expected, g_strstrip (reply)))
    set_error (self, "this is not ClickHouse's usual answer: ", reply, error);
  else
    return g_steal_pointer (&reply);
  return NULL;
}

gboolean
ctl_clickhouse_server_prepare (CtlClickhouseServer *self, GError **error)
{
  g_autofree char *ask = g_strconcat ("EXISTS TABLE ", self->table, " FORMAT TabSeparated", NULL);
  g_autofree char *create = g_strconcat ("CREATE TABLE IF NOT EXISTS ", self->table, " ",
                                         ctl_clickhouse_table_definition, NULL);
  g_autofree char *exists = NULL;
  g_autofree char *reply = NULL;

  /* Asking first lets a user who may only insert use a table that is there. */
  if (!self->is_prepared && (exists = run (self, ask, NULL, yes_or_no, error)) != NULL)
    self->is_prepared =
        *exists == '1' || (reply = run (self, create, NULL, nothing, error)) != NULL;
  return self->is_prepared;
}

gboolean
ctl_clickhouse_server_insert (CtlClickhouseServer *self, const GString *rows, GError **error)
{
  g_autofree char *sql = g_strconcat ("INSERT INTO ", self->table, " FORMAT JSONEachRow", NULL);
  g_autofree char *reply = run (self, sql, rows, nothing, error);

  return reply != NULL;
}
