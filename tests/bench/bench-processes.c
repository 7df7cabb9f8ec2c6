/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a forked worker pays for its parent's connection, and what many cost an operator. */

#include "measure.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <perfq.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_ROUNDS 25
#define N_QUERIES 20000
#define N_WORKERS 1000
#define N_MEASURED 50
#define N_APPS 1024
#define N_STARTING 32
/* An even number, so that the first round of each case changes the list too. */
#define N_APP_ROUNDS 4
/* perfqd goes on announcing a change to so many for this long after it has answered. */
#define ANNOUNCING_MS 3500

static gboolean json;
static PerfEventsCounters *counters;

/* Workers send their figure down the first, and then wait for the second to be closed. */
static int figures[2], release[2];

static void
report (const char *what, double value, const char *unit, double limit)
{
  if (json)
    printf ("{\"benchmark\": \"processes\", \"case\": \"%s\", \"value\": %.3f, \"unit\": \"%s\"}\n",
            what, value, unit);
  else
    printf ("%-58s %9.2f %-6s limit %g%s\n", what, value, unit, limit,
            value > limit ? "  MISSED" : "");
  fflush (stdout);
}

static void
run_queries (guint n)
{
  for (guint i = 0; i < n; i++)
    perf_query_unref (perf_query_begin (counters, "GET /orders"));
}

static void
sync_results (void)
{
  g_assert_true (perf_events_counters_sync (counters, 20000, NULL));
  /* A dropped result costs less than a delivered one. */
  g_assert_cmpuint (perf_events_counters_get_n_dropped (counters), ==, 0);
}

static void
start_workers (guint n, double (*work) (void))
{
  for (guint i = 0; i < n; i++)
    {
      pid_t child = fork ();
      double figure;

      g_assert_no_errno (child);
      if (child > 0)
        continue;
      close (release[1]);
      figure = work ();
      _exit (write (figures[1], &figure, sizeof figure) < 0 || read (release[0], &figure, 1) < 0);
    }
}

/* Returns the median. */
static double
collect_figures (guint n)
{
  g_autofree double *all = g_new (double, n);

  for (guint i = 0; i < n; i++)
    g_assert_cmpint (read (figures[0], &all[i], sizeof *all), ==, sizeof *all);
  return get_quartiles (all, n).median;
}

static void
release_workers (guint n)
{
  close (release[0]);
  close (release[1]);
  while (n-- > 0)
    wait (NULL);
  g_assert_no_errno (pipe2 (release, O_CLOEXEC));
}

static double
measure_workers (guint n, double (*work) (void))
{
  double figure;

  start_workers (n, work);
  figure = collect_figures (n);
  release_workers (n);
  return figure;
}

/* In CPU time, since there may be fewer CPUs than workers. */
static double
time_queries (void)
{
  struct timespec start, end;

  run_queries (N_QUERIES / 2);
  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &start);
  run_queries (N_QUERIES);
  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &end);
  return ((double) (end.tv_sec - start.tv_sec) * 1e9 + (double) (end.tv_nsec - start.tv_nsec)) /
         N_QUERIES;
}

static void
measure_scaling (void)
{
  double ratios[N_ROUNDS];

  for (guint i = 0; i < N_ROUNDS; i++)
    {
      double alone = measure_workers (1, time_queries);

      sync_results ();
      ratios[i] = measure_workers (4, time_queries) / alone;
      sync_results ();
    }
  report ("CPU for a query, four workers at once to one", get_quartiles (ratios, N_ROUNDS).median,
          "times", 1.3);
}

static double
time_first_result (void)
{
  double start = now_ns ();

  run_queries (1);
  return (now_ns () - start) / 1e6;
}

static void
measure_first_result (void)
{
  double times[N_MEASURED];

  for (guint i = 0; i < N_MEASURED; i++)
    times[i] = measure_workers (1, time_first_result);
  report ("A worker's first result", get_quartiles (times, N_MEASURED).median, "ms", 0.3);
}

static double
get_private_kilobytes (void)
{
  g_autofree char *text = NULL;

  run_queries (1000);
  /* So that the parent has read what this process wrote, and those pages count as shared. */
  perf_events_counters_sync (counters, 20000, NULL);
  g_assert_true (g_file_get_contents ("/proc/self/smaps_rollup", &text, NULL, NULL));
  return g_ascii_strtod (strstr (text, "Private_Dirty:") + strlen ("Private_Dirty:"), NULL) * 1.024;
}

/* The median, in milliseconds. @option: (nullable) */
static double
time_setting (const char *option, guint n_rounds, guint rest_ms)
{
  g_autofree double *times = g_new (double, n_rounds);

  for (guint i = 0; i < n_rounds; i++)
    {
      const char *events = i % 2 == 0 ? "page-faults,task-clock" : "default";
      const char *argv[] = { PERFQCTL, "set", events, option, NULL };
      double start = now_ns ();
      int status;

      g_assert_true (g_spawn_sync (NULL, (char **) argv, NULL,
                                   G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                                   NULL, NULL, NULL, NULL, &status, NULL));
      times[i] = (now_ns () - start) / 1e6;
      g_assert_cmpint (status, ==, 0);
      g_usleep (rest_ms * G_TIME_SPAN_MILLISECOND);
    }
  return get_quartiles (times, n_rounds).median;
}

static void
measure_setting (void)
{
  start_workers (N_WORKERS, time_first_result);
  collect_figures (N_WORKERS);
  sync_results ();
  report ("perfqctl set, with 1,000 workers", time_setting (NULL, N_ROUNDS, 0), "ms", 100);
  release_workers (N_WORKERS);
}

static void
ignore_message (const char *domain, GLogLevelFlags level, const char *text, gpointer user_data)
{
}

static double
become_application (void)
{
  /* Each would say which events this machine lacks. */
  g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, ignore_message, NULL);
  perf_events_counters_connect_service (counters, "fleet", "session");
  run_queries (1);
  sync_results ();
  return 0;
}

static void
measure_applications (void)
{
  for (guint i = 0; i < N_APPS; i += N_STARTING)
    {
      start_workers (N_STARTING, become_application);
      collect_figures (N_STARTING);
    }
  report ("perfqctl set, with 1,024 applications", time_setting (NULL, N_APP_ROUNDS, ANNOUNCING_MS),
          "ms", 1000);
  report ("perfqctl set --app, with 1,024 of that name",
          time_setting ("--app=fleet", N_APP_ROUNDS, ANNOUNCING_MS), "ms", 1000);
  release_workers (N_APPS);
}

static void
end_with_parent (gpointer user_data)
{
  prctl (PR_SET_PDEATHSIG, SIGTERM);
}

/* GTestDBus's bus takes only 256 connections. */
static GPid
start_bus (void)
{
  const char *argv[] = { "dbus-daemon", "--session", "--print-address", NULL };
  char address[512] = "";
  struct rlimit files;
  GPid pid;
  int out;

  g_assert_no_errno (getrlimit (RLIMIT_NOFILE, &files));
  files.rlim_cur = MIN (files.rlim_max, 4 * N_APPS);
  g_assert_no_errno (setrlimit (RLIMIT_NOFILE, &files));
  g_assert_true (g_spawn_async_with_pipes (NULL, (char **) argv, NULL,
                                           G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                           end_with_parent, NULL, &pid, NULL, &out, NULL, NULL));
  g_assert_cmpint (read (out, address, sizeof address - 1), >, 0);
  g_setenv ("DBUS_SESSION_BUS_ADDRESS", g_strchomp (address), TRUE);
  close (out);
  return pid;
}

int
main (int argc, char **argv)
{
  const char *perfqd[] = { PERFQD, "--no-log", "--no-signals", NULL };
  GPid bus = start_bus (), pid;

  json = wants_json (argc, argv);
  /* Where perfqd would keep the operator's settings. */
  g_setenv ("XDG_RUNTIME_DIR", "/dev/null", TRUE);
  g_assert_true (g_spawn_async (NULL, (char **) perfqd, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                                &pid, NULL));
  g_assert_true (
      g_spawn_command_line_sync ("gdbus wait -e -t 20 org.perfq.Perfq1", NULL, NULL, NULL, NULL));
  g_assert_no_errno (pipe2 (figures, O_CLOEXEC));
  g_assert_no_errno (pipe2 (release, O_CLOEXEC));

  counters = perf_events_counters_get_default ();
  perf_events_counters_set_enabled (counters, TRUE);
  if (!json)
    printf ("Applications with a connection each\n");
  /* Before this process connects, as it would be one too many. */
  measure_applications ();

  perf_events_counters_connect_service (counters, "bench", "session");
  sync_results ();

  if (!json)
    printf ("Forked workers, default list\n");
  measure_first_result ();
  report ("All of a worker's private memory, after 1,000 queries",
          measure_workers (N_MEASURED, get_private_kilobytes), "KB", 200);
  measure_scaling ();
  measure_setting ();

  perf_events_counters_disconnect_service (counters);
  kill (pid, SIGKILL);
  kill (bus, SIGTERM);
  return 0;
}
