/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-control.h"
#include "perfd-readers.h"
#include "perfq-bus.h"

#include <glib-unix.h>
#include <locale.h>

#define EXIT_USAGE 2

typedef struct
{
  gboolean session;
  gboolean system;
  char *address; /* (owned) */
  char *log;     /* (owned) */
  gboolean no_log;
  guint64 log_size;
  guint64 log_rate;
  gboolean no_signals;
  gboolean version;
} Options;

static void
options_clear (Options *options)
{
  g_free (options->address);
  g_free (options->log);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, options_clear)

static gboolean
refuse_options (GError **error, const char *message)
{
  g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, message);
  return FALSE;
}

static gboolean
parse_options (Options *options, int argc, char **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autofree char *size = NULL;
  g_autofree char *rate = NULL;
  const GOptionEntry entries[] = {
    { "session", 0, 0, G_OPTION_ARG_NONE, &options->session,
      "Serve the session bus (the default)" },
    { "system", 0, 0, G_OPTION_ARG_NONE, &options->system,
      "Serve the system bus, and broadcast no results" },
    { "address", 0, 0, G_OPTION_ARG_STRING, &options->address,
      "Serve the bus at this address; with --system, as a system bus", "ADDRESS" },
    { "log", 0, 0, G_OPTION_ARG_FILENAME, &options->log, "Keep the query log in this file",
      "FILE" },
    { "no-log", 0, 0, G_OPTION_ARG_NONE, &options->no_log, "Keep no query log" },
    { "log-size", 0, 0, G_OPTION_ARG_STRING, &size, "Cap the query log at this size (256MB)",
      "SIZE" },
    { "log-rate", 0, 0, G_OPTION_ARG_STRING, &rate,
      "Log this many rows a second for each application (1000); 0 for no limit", "N" },
    { "no-signals", 0, 0, G_OPTION_ARG_NONE, &options->no_signals,
      "Broadcast no results, which saves CPU time" },
    { "version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version" },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_set_summary (context, "Collects what the queries of applications cost, and "
                                         "passes an operator's settings on to them.");
  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse (context, &argc, &argv, error))
    return FALSE;

  if (argc > 1)
    return refuse_options (error, "It takes options only");
  if (options->session && options->system)
    return refuse_options (error, "Choose one of --session and --system");
  if (options->log != NULL && options->no_log)
    return refuse_options (error, "Choose one of --log and --no-log");
  if (options->log != NULL && *options->log == '\0')
    return refuse_options (error, "--log needs a file name");
  if (rate != NULL &&
      !g_ascii_string_to_unsigned (g_strstrip (rate), 10, 0, G_MAXUINT, &options->log_rate, NULL))
    return refuse_options (error,
                           "--log-rate needs a whole number of rows a second, or 0 for no limit");
  return size == NULL || perfd_log_parse_size (size, &options->log_size, error);
}

/* Also notices when --address is the system bus's, where nothing may be broadcast. */
static gboolean
find_bus (Options *options, GError **error)
{
  g_autofree char *system = g_dbus_address_get_for_bus_sync (G_BUS_TYPE_SYSTEM, NULL, NULL);

  if (options->address != NULL)
    options->system |= g_strcmp0 (options->address, system) == 0;
  else if (options->system)
    options->address = g_steal_pointer (&system);
  else
    options->address = g_dbus_address_get_for_bus_sync (G_BUS_TYPE_SESSION, NULL, error);

  if (options->address == NULL)
    g_prefix_error (error, "There is no session bus; use --system or --address. ");
  return options->address != NULL;
}

/* systemd names a system service's folders in @variable. */
static char *
get_path (const Options *options,
          const char *variable,
          const char *system_folder,
          const char *user_folder,
          const char *name)
{
  const char *given = g_getenv (variable);

  if (!options->system)
    return g_build_filename (user_folder, "perfq", name, NULL);
  return g_build_filename (given != NULL ? given : system_folder, name, NULL);
}

/* One for each bus. An address may end in a GUID, which changes when the bus restarts. */
static char *
get_settings_path (const Options *options)
{
  g_auto (GStrv) parts = g_strsplit (options->address, ",guid=", 2);
  g_autofree char *digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, parts[0] ?: "", -1);
  g_autofree char *name = g_strdup_printf ("settings-%.16s", digest);

  return get_path (options, "RUNTIME_DIRECTORY", "/run/perfq", g_get_user_runtime_dir (), name);
}

static gboolean
on_signal (gpointer loop)
{
  g_main_loop_quit (loop);
  return G_SOURCE_CONTINUE;
}

static void
on_lost (GMainLoop *loop, const char *why)
{
  g_message ("%s. Exiting.", why);
  g_main_loop_quit (loop);
}

static gboolean
serve_bus (Options *options, GError **error)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autofree char *settings_path = get_settings_path (options);
  g_autoptr (PerfdSettings) settings = perfd_settings_new (settings_path);
  g_autoptr (PerfdBus) bus =
      perfd_bus_new (options->address, options->system || options->no_signals);
  g_autoptr (PerfdResults) results = perfd_results_new (bus);
  g_autoptr (PerfdCollector) collector = perfd_collector_new (bus, settings, results);
  G_GNUC_UNUSED g_autoptr (PerfdControl) control = perfd_control_new (bus, settings, collector);
  G_GNUC_UNUSED g_autoptr (PerfdReaders) readers = perfd_readers_new (bus, results, collector);

  g_signal_connect_swapped (bus, "lost", G_CALLBACK (on_lost), loop);
  g_unix_signal_add (SIGTERM, on_signal, loop);
  g_unix_signal_add (SIGINT, on_signal, loop);
  if (!perfd_bus_open (bus, error))
    return FALSE;

  /* Only now, so that a second perfqd leaves the first one's file alone. */
  if (options->log == NULL)
    options->log = get_path (options, "STATE_DIRECTORY", "/var/lib/perfq", g_get_user_state_dir (),
                             "query-log.db");
  if (!options->no_log)
    perfd_results_open_log (results, options->log, options->log_size, options->log_rate);

  g_main_loop_run (loop);
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_auto (Options) options = { .log_size = PERFD_LOG_DEFAULT_SIZE,
                               .log_rate = PERFD_LOG_DEFAULT_RATE };
  g_autoptr (GError) error = NULL;

  setlocale (LC_CTYPE, "");
  perfq_bus_error_quark ();

  if (!parse_options (&options, argc, argv, &error))
    {
      g_printerr ("perfqd: %s\nSee “perfqd --help”.\n", error->message);
      return EXIT_USAGE;
    }

  if (options.version)
    g_print ("perfqd " PACKAGE_VERSION "\n");
  else if (!find_bus (&options, &error) || !serve_bus (&options, &error))
    {
      g_printerr ("perfqd: %s\n", error->message);
      return EXIT_FAILURE;
    }
  return EXIT_SUCCESS;
}
