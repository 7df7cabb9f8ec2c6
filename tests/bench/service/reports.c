/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How long 10,000 rows of statistics take to reach a user, with this build's perfqd and perfqctl
 * and with the last release's. */

#include "rig.h"

#include <stdio.h>

#define N_ROUNDS 3
#define RESULTS_PER_NAME 20

/* The aim is half of it. */
#define TARGET 0.1

typedef struct
{
  const char *title;
  const char *arguments[4];
  const char *word; /* that the output has for each name shown */
  guint n_shown;    /* at least */
} Case;

#define EXPORT "export", "--prometheus=127.0.0.1:0"

static const Case cases[] = {
  { "perfqctl stats", { "stats" }, "/items", N_NAMES },
  { "perfqctl stats --json", { "stats", "--json" }, "/items", N_NAMES },
  { "perfqctl top", { "top" }, "/items", 20 },
  { "a scrape", { EXPORT }, "perfq_queries_total{", 400 },
  { "a scrape of all", { EXPORT, "--max-series=1000000" }, "perfq_queries_total{", N_NAMES },
};

/* (nullable) Its build folder. */
static char *
build_release (void)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_autoptr (GSubprocess) script = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *folder = NULL;

  g_subprocess_launcher_setenv (launcher, "PERFQ_BUILD_DIR", BUILD, TRUE);
  g_subprocess_launcher_setenv (launcher, "PERFQ_SOURCE_DIR", SOURCE, TRUE);
  script = g_subprocess_launcher_spawn (launcher, &error, "/usr/bin/python3", "-B",
                                        SOURCE "/tests/integration/released.py", NULL);
  check (error);
  g_subprocess_communicate_utf8 (script, NULL, NULL, &folder, NULL, &error);
  check (error);
  return g_subprocess_get_successful (script) ? g_strchomp (g_steal_pointer (&folder)) : NULL;
}

/* Returns the milliseconds from @start to the end of @stream. */
static double
read_output (GInputStream *stream, const Case *of, double start)
{
  static char text[64 * 1024 * 1024];
  g_autoptr (GError) error = NULL;
  gsize length;
  guint n = 0;
  double ms;

  g_input_stream_read_all (stream, text, sizeof text - 1, &length, NULL, &error);
  ms = (now_ns () - start) / 1e6;
  check (error);

  text[length] = '\0';
  for (const char *at = text; (at = strstr (at, of->word)) != NULL; at++)
    n++;
  g_assert_cmpuint (n, >=, of->n_shown);
  return ms;
}

static double
time_scrape (GInputStream *announcement, const Case *of)
{
  static const char request[] = "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n";
  g_autoptr (GDataInputStream) lines = g_data_input_stream_new (announcement);
  g_autoptr (GSocketClient) client = g_object_new (G_TYPE_SOCKET_CLIENT, "enable-proxy", 0, NULL);
  g_autoptr (GSocketConnection) exporter = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *line = g_data_input_stream_read_line (lines, NULL, NULL, &error);
  double start = now_ns ();

  check (error);
  g_assert_true (line != NULL && g_str_has_prefix (line, "Serving "));
  exporter = g_socket_client_connect_to_uri (client, line + strlen ("Serving "), 0, NULL, &error);
  check (error);
  g_output_stream_write_all (g_io_stream_get_output_stream (G_IO_STREAM (exporter)), request,
                             strlen (request), NULL, NULL, &error);
  check (error);
  return read_output (g_io_stream_get_input_stream (G_IO_STREAM (exporter)), of, start);
}

static double
time_case (const char *perfqctl, const Case *of)
{
  g_autoptr (GError) error = NULL;
  double start = now_ns (), ms;
  g_autoptr (GSubprocess) process =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE, &error, perfqctl, of->arguments[0],
                        of->arguments[1], of->arguments[2], NULL);

  check (error);
  if (g_str_equal (of->arguments[0], "export"))
    ms = time_scrape (g_subprocess_get_stdout_pipe (process), of);
  else
    ms = read_output (g_subprocess_get_stdout_pipe (process), of, start);
  g_subprocess_force_exit (process);
  g_subprocess_wait (process, NULL, NULL);
  return ms;
}

static void
time_cases (const char *build, double times[][N_ROUNDS], guint round)
{
  g_autofree char *program = g_strconcat (build, PERFQD, NULL);
  g_autofree char *perfqctl = g_strconcat (build, PERFQCTL, NULL);
  GSubprocess *perfqd = start_perfqd (program, TRUE, "--no-signals");
  PerfEventsCounters *app = new_app ("bench");

  for (guint first = 0; first < N_NAMES; first += 100)
    {
      run_queries (app, 100 * RESULTS_PER_NAME, first);
      sync_app (app);
    }
  /* The log's writer has then caught up. */
  for (double cpu = 0; get_cpu_seconds (perfqd) - cpu > 0.005; g_usleep (G_USEC_PER_SEC / 2))
    cpu = get_cpu_seconds (perfqd);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    times[i][round] = time_case (perfqctl, &cases[i]);
  g_object_unref (app);
  stop_perfqd (perfqd);
}

void
measure_reports (void)
{
  g_autofree char *release = build_release ();
  double now[G_N_ELEMENTS (cases)][N_ROUNDS], then[G_N_ELEMENTS (cases)][N_ROUNDS];

  if (release == NULL)
    g_printerr ("bench-service: the last release cannot be built, so it is left out.\n");
  for (guint round = 0; round < N_ROUNDS; round++)
    {
      if (release != NULL)
        time_cases (release, then, round);
      time_cases (BUILD, now, round);
    }

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *what = g_strconcat ("10,000 rows, ", cases[i].title, NULL);
      g_autofree char *before = g_strconcat (what, ": the last release", NULL);
      g_autofree char *ratio = g_strconcat (what, ": to the last release", NULL);
      double ms = get_quartiles (now[i], N_ROUNDS).median;

      report (what, ms, "ms");
      if (release == NULL)
        continue;
      report (before, get_quartiles (then[i], N_ROUNDS).median, "ms");
      report_at_most (ratio, ms / get_quartiles (then[i], N_ROUNDS).median, "times", TARGET);
    }
}
