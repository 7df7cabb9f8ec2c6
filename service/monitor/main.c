/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-window.h"

#include "pq-log-file.h"
#include "pq-text.h"

#include <locale.h>

#define APPLICATION_ID "org.perfq.Monitor"
#define EXIT_USAGE 2

static struct
{
  gboolean system;
  gboolean version;
  const char *log_path; /* (nullable) */
} options;

static const GOptionEntry option_entries[] = {
  { "system", 0, 0, G_OPTION_ARG_NONE, &options.system,
    "Use the system's perfqd, not the session's" },
  { "version", 0, 0, G_OPTION_ARG_NONE, &options.version, "Print the version" },
  { NULL },
};

static const struct
{
  const char *action;
  const char *keys[3];
} shortcuts[] = {
  { "app.quit", { "<Control>q", "<Control>w" } },
  { "win.choose-events", { "<Control>e" } },
  { "win.clear", { "<Control>l" } },
  { "win.count", { "<Control>r" } },
  { "win.pause", { "<Control>p" } },
  { "win.search", { "<Control>f" } },
  { "win.sidebar", { "F9" } },
  { "win.view::live", { "<Alt>1" } },
  { "win.view::top", { "<Alt>2" } },
  { "win.view::history", { "<Alt>3" } },
};

static void
show_about (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  adw_show_about_window (gtk_application_get_active_window (application), "application-name",
                         g_get_application_name (), "application-icon", APPLICATION_ID, "version",
                         PACKAGE_VERSION, "license-type", GTK_LICENSE_LGPL_2_1, NULL);
}

static void
quit_application (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  g_application_quit (application);
}

static void
on_activate (GtkApplication *application)
{
  static const GActionEntry actions[] = { { "about", show_about }, { "quit", quit_application } };
  g_autoptr (MonitorService) service = NULL;

  if (gtk_application_get_active_window (application) != NULL)
    return;

  g_action_map_add_action_entries (G_ACTION_MAP (application), actions, G_N_ELEMENTS (actions),
                                   application);
  for (guint i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    gtk_application_set_accels_for_action (application, shortcuts[i].action, shortcuts[i].keys);

  if (options.log_path != NULL)
    service = monitor_service_new_for_log (options.log_path);
  else
    service = monitor_service_new (options.system ? G_BUS_TYPE_SYSTEM : G_BUS_TYPE_SESSION);
  g_object_set (gtk_settings_get_default (), "gtk-label-select-on-focus", FALSE, NULL);
  gtk_window_set_default_icon_name (APPLICATION_ID);
  gtk_window_present (monitor_window_new (application, service));
}

static gboolean
parse_options (int argc, char **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("[FILE]");

  g_option_context_set_summary (context,
                                "Shows what queries cost, live, and chooses what is counted.\n"
                                "With a FILE it shows that query log, and needs no service.");
  g_option_context_add_main_entries (context, option_entries, NULL);
  if (!g_option_context_parse (context, &argc, &argv, error))
    return FALSE;

  options.log_path = argc > 1 ? argv[argc - 1] : NULL;
  if (argc > 2 && !(argc == 3 && g_str_equal (argv[1], "--")))
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "Only one query log can be opened");
  else if (options.log_path != NULL && options.system)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                 "Give --system or a query log, not both");
  else
    return TRUE;
  return FALSE;
}

static gboolean
check_log (const char *path, GError **error)
{
  g_autoptr (PqLogFile) file = pq_log_file_open (path, error);

  return file != NULL;
}

int
main (int argc, char **argv)
{
  g_autoptr (AdwApplication) application = NULL;
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  g_set_application_name ("Perfq Monitor");
  if (!parse_options (argc, argv, &error))
    {
      g_printerr ("perfq-monitor: %s. See “perfq-monitor --help”.\n", error->message);
      return EXIT_USAGE;
    }
  if (options.version)
    {
      g_print ("perfq-monitor %s\n", PACKAGE_VERSION);
      return EXIT_SUCCESS;
    }

  if (options.log_path != NULL && !check_log (options.log_path, &error))
    {
      g_autofree char *message = pq_text_plain (error->message);

      g_printerr ("perfq-monitor: %s\n", message);
      return EXIT_FAILURE;
    }

  /* Text that changes twice a second needs no GPU, and on a server or a virtual machine without
   * one, OpenGL in software takes more memory than all the results. */
  g_setenv ("GSK_RENDERER", "cairo", FALSE);
  if (!gtk_init_check ())
    {
      g_printerr ("perfq-monitor: Cannot open a display. “perfqctl top” works in a terminal.\n");
      return EXIT_FAILURE;
    }

  /* Not unique, so that the session and the system can be watched side by side. */
  application = adw_application_new (APPLICATION_ID, G_APPLICATION_NON_UNIQUE);
  g_signal_connect (application, "activate", G_CALLBACK (on_activate), NULL);
  return g_application_run (G_APPLICATION (application), 1, argv);
}
