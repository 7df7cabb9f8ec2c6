/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include "demo-print.h"
#include "demo-script.h"
#include "demo-signals.h"
#include "demo-workload.h"

#define EXIT_USAGE 2
#define MAX_THREADS 1024
/* Long enough for the bus to start perfqd on a busy machine. With no bus nothing waits. */
#define SYNC_TIMEOUT_MS 2000
/* How long standard input may stay silent before the user is told what is awaited. */
#define PATIENCE_MS 1000

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FILE, fclose)

static struct
{
  char *database;
  GStrv files;
  int threads;
  int repeat; /* 0 when not given */
  gboolean workload;
  gboolean version;
} options = { .threads = 4 };

static gboolean
parse_count (const char *option, const char *text, gpointer unused, GError **error)
{
  gboolean threads = g_str_equal (option, "--threads");
  guint64 count;

  if (!g_ascii_string_to_unsigned (text, 10, 1, threads ? MAX_THREADS : G_MAXINT, &count, error))
    {
      g_prefix_error (error, "%s: ", option);
      return FALSE;
    }

  *(threads ? &options.threads : &options.repeat) = (int) count;
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "database", 0, 0, G_OPTION_ARG_FILENAME, &options.database,
    "Run the SQL on this database, not on an empty one in memory", "FILE" },
  { "threads", 0, 0, G_OPTION_ARG_CALLBACK, parse_count, "Size of the thread pool (4)", "N" },
  { "repeat", 0, 0, G_OPTION_ARG_CALLBACK, parse_count,
    "Run the SQL, or the built-in workload, N times", "N" },
  { "workload", 0, 0, G_OPTION_ARG_NONE, &options.workload,
    "Run the built-in workload, whatever standard input is", NULL },
  { "version", 0, 0, G_OPTION_ARG_NONE, &options.version, "Print the version", NULL },
  { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.files, NULL, "[FILE]" },
  { NULL },
};

static gboolean
parse_options (PerfEventsCounters *counters, int argc, char **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);

  g_option_context_set_summary (
      context, "Runs SQL on SQLite from a thread pool, and prints what each statement cost.\n"
               "\n"
               "The SQL comes from FILE or standard input; '-' reads it from a terminal too.\n"
               "Statements take effect in order, and consecutive reads run in parallel. The\n"
               "first error ends the run. With no SQL, a built-in workload runs in memory\n"
               "until it is interrupted.");
  g_option_context_set_description (
      context, "Example:\n  echo 'SELECT 1' | perfq-demo --metrics_perf_events_enabled\n");
  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_add_group (context, perf_events_counters_get_option_group (counters));

  if (!g_option_context_parse (context, &argc, &argv, error))
    return FALSE;

  if (options.files != NULL && (options.files[1] != NULL || options.workload))
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                           "Give one file of SQL, or --workload");
      return FALSE;
    }

  return TRUE;
}

static gboolean
stdin_has_sql (void)
{
  struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

  if (isatty (STDIN_FILENO))
    return FALSE;

  if (poll (&input, 1, PATIENCE_MS) == 0)
    g_printerr ("perfq-demo: Waiting for SQL on standard input; --workload needs none.\n");

  return demo_signals_get_caught () == 0 && ungetc (getchar (), stdin) != EOF;
}

static gboolean
run_demo (PerfEventsCounters *counters, GError **error)
{
  const char *path = options.files != NULL ? options.files[0] : NULL;
  g_autoptr (DemoRunner) runner = demo_runner_new (counters, options.threads, error);
  g_autoptr (FILE) file = NULL;

  if (runner == NULL)
    return FALSE;

  if (path != NULL && !g_str_equal (path, "-") && (file = fopen (path, "re")) == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot read %s: %s", path,
                   g_strerror (errno));
      return FALSE;
    }

  /* Without the service this fails, and the program runs the same. */
  perf_events_counters_connect_service (counters, "perfq-demo", NULL);
  perf_events_counters_sync (counters, SYNC_TIMEOUT_MS, NULL);

  if (path != NULL && isatty (fileno (file != NULL ? file : stdin)))
    g_printerr ("perfq-demo: Type SQL, and end each statement with a semicolon. Ctrl-D quits.\n");

  if (path != NULL || (!options.workload && stdin_has_sql ()))
    return demo_script_run (runner, file != NULL ? file : stdin, file != NULL ? path : "stdin",
                            options.database, MAX (options.repeat, 1), error);

  if (demo_signals_get_caught () != 0)
    return TRUE;

  g_printerr ("perfq-demo: No SQL was given, so the built-in workload runs%s.%s\n",
              options.repeat == 0 ? " until Ctrl-C" : "",
              options.database != NULL ? " It has its own data and ignores --database." : "");
  return demo_workload_run (runner, counters, options.repeat, error);
}

int
main (int argc, char **argv)
{
  PerfEventsCounters *counters;
  g_autoptr (GError) error = NULL;
  gboolean ok;

  setlocale (LC_ALL, "");
  counters = perf_events_counters_get_default ();

  if (!parse_options (counters, argc, argv, &error))
    {
      demo_print_error (error);
      return EXIT_USAGE;
    }

  if (options.version)
    {
      g_print ("perfq-demo %s\n", PACKAGE_VERSION);
      return EXIT_SUCCESS;
    }

  demo_signals_catch ();
  ok = run_demo (counters, &error);

  /* A reader such as head(1) has had enough, which needs no message. */
  if (ok || g_error_matches (error, G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE))
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;

  demo_print_error (error);
  return demo_signals_get_caught () != 0 ? 128 + demo_signals_get_caught () : EXIT_FAILURE;
}
