/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <locale.h>

#include "ctl-commands.h"
#include "ctl-output.h"
#include "perfq-bus.h"

#define EXIT_USAGE 2

typedef struct
{
  const char *name;
  const char *arguments;
  gboolean (*run) (CtlOptions *options, GError **error);
  const char *summary;
} Command;

static gboolean command_help (CtlOptions *options, GError **error);

/* clang-format off */
static const Command commands[] = {
  /* Settings */
  { "status", "", ctl_command_status, "Show the service, its settings and the applications" },
  { "list", "[TEXT]", ctl_command_list, "List the events, and whether each can be counted" },
  { "enable", "[LIST]", ctl_command_enable, "Switch counting on, with these events if given" },
  { "disable", "", ctl_command_disable, "Switch counting off" },
  { "set", "LIST", ctl_command_set, "Choose the events to count" },
  { "sample-every", "N", ctl_command_sample_every, "Count one query in N" },
  { "reset", "", ctl_command_reset, "Give applications their own settings back" },

  /* Results */
  { "watch", "", ctl_command_watch, "Print each query as it finishes" },
  { "top", "", ctl_command_top, "Show the most expensive queries, live" },
  { "stats", "", ctl_command_stats, "Show counts, percentiles and events by query name" },
  { "ps", "", ctl_command_ps, "Show the queries that are running now" },
  { "profile", "", ctl_command_profile, "Show in which functions queries spend their time" },
  { "run", "-- COMMAND…", ctl_command_run, "Run a command, and show what its queries cost" },

  /* The query log */
  { "log", "", ctl_command_log, "Show past queries, or their totals over time" },
  { "compare", "", ctl_command_compare, "Compare two periods or two logs, and fail on a change" },
  { "export", "", ctl_command_export, "Write the query log out, or feed ClickHouse or Prometheus" },

  /* Help */
  { "doctor", "[LIST]", ctl_command_doctor, "Say why events are missing, and how to get them" },
  { "help", "[COMMAND]", command_help, "Show the commands, or one command's options" },
};
/* clang-format on */

static const Command *
find_command (const char *name, GError **error)
{
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_ascii_strcasecmp (name, commands[i].name) == 0)
      return &commands[i];

  ctl_usage_error (error, "Unknown command “%s”. “perfqctl --help” shows the commands.", name);
  return NULL;
}

static gboolean
run_command (const char *name, GStrv argv, int *exit_status, GError **error)
{
  const Command *command = find_command (name, error);
  g_autoptr (CtlOptions) options = NULL;
  g_autofree char *program = NULL;
  gboolean succeeded;

  if (command == NULL)
    return FALSE;

  /* GOption starts its usage line with this. */
  program = g_strconcat ("perfqctl ", command->name, NULL);
  g_set_prgname (program);

  options = ctl_options_new (argv, command->arguments, command->summary);
  succeeded = command->run (options, error);
  *exit_status = options->exit_status;
  return succeeded;
}

static void
print_commands (void)
{
  ctl_print ("Usage:\n  perfqctl COMMAND [OPTION…]\n\n"
             "Control perfqd, and see what the queries of running applications cost.\n\n"
             "Commands:\n");
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *usage = g_strjoin (" ", commands[i].name, commands[i].arguments, NULL);

      ctl_print ("  %s%*s%s\n", usage, 18 - (int) g_utf8_strlen (usage, -1), "",
                 commands[i].summary);
    }
  ctl_print ("\nOptions:\n"
             "  -h, --help        Show this help; after a command, show its options\n"
             "  --version         Show the version\n");
}

static gboolean
command_help (CtlOptions *options, GError **error)
{
  if (!ctl_options_parse (options, CTL_OPTIONS_ARGUMENTS, NULL, error))
    return FALSE;
  if (options->arguments[0] != NULL)
    return run_command (options->arguments[0], (char *[]){ "perfqctl", "--help", NULL },
                        &options->exit_status, error);

  print_commands ();
  return TRUE;
}

static gboolean
run_program (int argc, char **argv, int *exit_status, GError **error)
{
  const char *name;
  int at = 1;

  /* Shared options may come before the command too. */
  while (at < argc && argv[at][0] == '-')
    {
      if (g_str_equal (argv[at], "--version"))
        {
          ctl_print ("perfqctl " PACKAGE_VERSION "\n");
          return TRUE;
        }
      at += ctl_options_takes_value (argv[at]) ? 2 : 1;
    }

  if (at >= argc)
    {
      if (argc != 2 || !(g_str_equal (argv[1], "--help") || g_str_equal (argv[1], "-h")))
        return ctl_usage_error (error, "No command given. “perfqctl --help” shows the commands.");
      print_commands ();
      return TRUE;
    }

  name = argv[at];
  for (int i = at; i < argc; i++)
    argv[i] = argv[i + 1];
  return run_command (name, argv, exit_status, error);
}

static gboolean
is_usage_error (const GError *error)
{
  return error->domain == G_OPTION_ERROR || error->domain == PERF_ERROR ||
         g_error_matches (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_EVENT_LIST);
}

/* Returns the exit status. */
static int
report_error (const GError *error)
{
  /* A reader such as head has seen all that it wanted. */
  if (g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
    return EXIT_FAILURE;

  if (g_error_matches (error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
    ctl_warn ("%s. “%s --help” shows the options.", error->message, g_get_prgname ());
  else
    ctl_warn ("%s", error->message);
  return is_usage_error (error) ? EXIT_USAGE : EXIT_FAILURE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  int exit_status = EXIT_SUCCESS;
  int failure;

  (void) setlocale (LC_ALL, "");
  ctl_output_init ();

  if (run_program (argc, argv, &exit_status, &error) && ctl_output_flush (&error))
    return exit_status;

  failure = report_error (error);
  return exit_status != EXIT_SUCCESS ? exit_status : failure;
}
