/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-clickhouse-server.h"

#include <libsoup/soup.h>

#include "ctl-clickhouse-table.h"
#include "ctl-options.h"

#define DEFAULT_TABLE "perfq_query_log"
#define DEFAULT_PORT 8123
#define TIMEOUT_SECONDS 60

/* Of an error's words, and of the password's file. */
#define MAX_TEXT_BYTES 4096
#define MAX_REPLY_BYTES (1024 * 1024)

/* A server's profile may let it pass over fields and rows, or answer before it has stored them. */
#define STRICT_SETTINGS                                                                            \
  "input_format_skip_unknown_fields=0&input_format_allow_errors_num=0&input_format_allow_errors_"  \
  "ratio=0"
#define WAIT_SETTING "wait_for_async_insert"

/* What ClickHouse replies, as regular expressions. */
#define YES_OR_NO "^[01]$"
#define NOTHING "^$"
#define ANYTHING ""
#define COLUMNS "^[^\t\n]+\t"

struct _CtlClickhouseServer
{
  GUri *uri;            /* (owned) without a user */
  char *table;          /* (owned) quoted */
  char *description;    /* (owned) */
  char *password;       /* (owned) */
  char *credentials;    /* (owned) for Basic authentication */
  SoupSession *session; /* (owned) */
  gboolean is_prepared;
  gboolean has_async_inserts; /* an older server refuses a setting that it does not know */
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
read_text (GInputStream *stream, gsize max_bytes, GError **error)
{
  g_autofree char *text = g_malloc (max_bytes + 1);
  gsize length;

  if (!g_input_stream_read_all (stream, text, max_bytes, &length, NULL, error))
    return NULL;
  text[length] = '\0';
  return g_steal_pointer (&text);
}

/* The file's first line. */
static char *
read_password (const char *path, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileInputStream) stream = g_file_read (file, NULL, error);
  g_autofree char *text =
      stream != NULL ? read_text (G_INPUT_STREAM (stream), MAX_TEXT_BYTES, error) : NULL;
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
  g_string_truncate (text, MAX_TEXT_BYTES);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot send to %s: %s%s", self->description,
               lead, g_strstrip (g_strdelimit (text->str, "\r\n", ' ')));
  self->is_prepared = FALSE;
}

/* Of two values for a setting the server takes the later, so ours follow those of the URL. */
static char *
make_parameters (CtlClickhouseServer *self, const char *sql, gboolean is_insert)
{
  const char *given = g_uri_get_query (self->uri);
  g_autofree char *own = soup_form_encode ("query", sql, NULL);
  GString *parameters = g_string_new (own);

  if (given != NULL)
    g_string_append_printf (parameters, "&%s", given);
  if (is_insert)
    g_string_append (parameters, "&" STRICT_SETTINGS);
  if (is_insert && self->has_async_inserts)
    g_string_append (parameters, "&" WAIT_SETTING "=1");
  return g_string_free (parameters, FALSE);
}

static SoupMessage *
new_message (CtlClickhouseServer *self, const char *sql, GBytes *rows)
{
  g_autofree char *query = make_parameters (self, sql, rows != NULL);
  g_autoptr (GUri) uri = soup_uri_copy (self->uri, SOUP_URI_QUERY, query, SOUP_URI_NONE);
  g_autoptr (GBytes) body = rows != NULL ? g_bytes_ref (rows) : g_bytes_new_static ("\n", 1);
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

static void
toggle_flag (gboolean *flag)
{
  *flag = !*flag;
}

/* Returns the reply. Any web server can say 200, so the reply has to match @expected too. */
static char *
run_statement (CtlClickhouseServer *self,
               const char *sql,
               GBytes *rows,
               const char *expected,
               GError **error)
{
  g_autoptr (SoupMessage) message = new_message (self, sql, rows);
  g_autoptr (GError) cause = NULL;
  g_autoptr (GInputStream) stream = NULL;
  g_autofree char *reply = NULL;
  g_autofree char *lead = NULL;
  gboolean is_in_body = FALSE;
  guint status;

  g_signal_connect_swapped (message, "wrote-headers", G_CALLBACK (toggle_flag), &is_in_body);
  g_signal_connect_swapped (message, "wrote-body", G_CALLBACK (toggle_flag), &is_in_body);
  if ((stream = soup_session_send (self->session, message, NULL, &cause)) != NULL)
    reply = read_text (stream, MAX_REPLY_BYTES, &cause);
  status = soup_message_get_status (message);
  lead = g_strdup_printf ("the server answered with status %u%s", status,
                          reply != NULL && *reply != '\0' ? ": " : ".");

  if (reply == NULL)
    set_error (self, "", cause->message, error);
  else if (status != SOUP_STATUS_OK)
    set_error (self, lead, reply, error);
  else if (!g_regex_match_simple (expected, g_strstrip (reply), G_REGEX_RAW, 0))
    set_error (self, "this is not ClickHouse's usual answer: ", reply, error);
  else
    return g_steal_pointer (&reply);

  /* A proxy may hang up on a large body, so that its 413 is never read. */
  if (error != NULL &&
      (status == SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE ||
       (is_in_body && g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED))))
    (*error)->code = G_IO_ERROR_MESSAGE_TOO_LARGE;
  return NULL;
}

static gboolean
ask_yes_or_no (CtlClickhouseServer *self, const char *question, gboolean *answer, GError **error)
{
  g_autofree char *sql = g_strconcat (question, " FORMAT TabSeparated", NULL);
  g_autofree char *reply = run_statement (self, sql, NULL, YES_OR_NO, error);

  *answer = reply != NULL && *reply == '1';
  return reply != NULL;
}

/* A Replicated database replies with a line for each replica. The check that follows is the proof.
 */
static gboolean
create_table (CtlClickhouseServer *self, GError **error)
{
  g_autofree char *definition = ctl_clickhouse_table_define ();
  g_autofree char *sql =
      g_strconcat ("CREATE TABLE IF NOT EXISTS ", self->table, " ", definition, NULL);
  g_autofree char *reply = run_statement (self, sql, NULL, ANYTHING, error);

  return reply != NULL;
}

static gboolean
check_table (CtlClickhouseServer *self, GError **error)
{
  g_autofree char *sql = g_strconcat ("DESCRIBE TABLE ", self->table, " FORMAT TabSeparated", NULL);
  g_autofree char *reply = run_statement (self, sql, NULL, COLUMNS, error);
  g_autofree char *differences =
      reply != NULL ? ctl_clickhouse_table_list_differences (reply) : NULL;

  if (differences != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                 "Cannot send to %s: the table does not fit the rows: %s. Alter it, or give "
                 "--table a new name for perfqctl to create.",
                 self->description, differences);
  return reply != NULL && differences == NULL;
}

gboolean
ctl_clickhouse_server_prepare (CtlClickhouseServer *self, GError **error)
{
  g_autofree char *ask = g_strconcat ("EXISTS TABLE ", self->table, NULL);
  gboolean exists;

  if (self->is_prepared)
    return TRUE;

  /* Asking first lets a user who may only insert use a table that is there. */
  self->is_prepared =
      ask_yes_or_no (self, ask, &exists, error) && (exists || create_table (self, error)) &&
      check_table (self, error) &&
      ask_yes_or_no (self, "SELECT sum(name = '" WAIT_SETTING "') FROM system.settings",
                     &self->has_async_inserts, error);
  return self->is_prepared;
}

gboolean
ctl_clickhouse_server_insert (CtlClickhouseServer *self, GBytes *rows, GError **error)
{
  g_autofree char *sql = g_strconcat ("INSERT INTO ", self->table, " FORMAT JSONEachRow", NULL);
  g_autofree char *reply = run_statement (self, sql, rows, NOTHING, error);

  return reply != NULL;
}
