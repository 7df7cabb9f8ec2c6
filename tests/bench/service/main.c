/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What perfqd can take, and what sending to it costs: real queries, through a
 * private dbus-daemon, into a fresh perfqd for each case. A last argument of
 * "intake", "signals" or "reports" runs that part alone. */

#include "rig.h"

#include <stdio.h>

#define N_APPS 100
#define N_TURNS 201
#define TURN_QUERIES 5000

/* Returns how many it made, which is too few if this thread could not keep up. */
static guint64
run_at_rate (PerfEventsCounters *app, double rate, double seconds)
{
  double start = read_clock (CLOCK_MONOTONIC), elapsed;
  guint64 n = 0;

  while ((elapsed = read_clock (CLOCK_MONOTONIC) - start) < seconds)
    if ((double) n > elapsed * rate)
      g_usleep (500);
    else
      {
        run_queries (app, 1000, 0);
        n += 1000;
      }
  return n;
}

static void
measure_statistics (const char *pace, double rate)
{
  GSubprocess *perfqd = start_perfqd (BUILD PERFQD, TRUE, NULL);
  PerfEventsCounters *app = new_app ("bench");
  double start = read_clock (CLOCK_MONOTONIC);
  guint64 made = run_at_rate (app, rate, 1.5), received;
  char what[100];

  sync_app (app);
  received = get_count ("ResultsReceived");
  g_snprintf (what, sizeof what, "Into the statistics, %s: received", pace);
  report_at_least (what, (double) received / (read_clock (CLOCK_MONOTONIC) - start), "/s", 500000);
  g_snprintf (what, sizeof what, "Into the statistics, %s: dropped", pace);
  report (what, (double) (made - received), "results");
  g_snprintf (what, sizeof what, "Into the statistics, %s: perfqd's CPU", pace);
  report (what, get_cpu_seconds (perfqd) * 1e9 / (double) received, "ns/result");
  g_object_unref (app);
  stop_perfqd (perfqd);
}

static void
measure_log (void)
{
  GSubprocess *perfqd = start_perfqd (BUILD PERFQD, TRUE, "--log-rate=0");
  PerfEventsCounters *app = new_app ("bench");
  double start = read_clock (CLOCK_MONOTONIC);
  guint64 made = run_at_rate (app, 200000, 2), written;

  sync_app (app);
  while (get_count ("LogRowsWritten") + get_count ("LogRowsFailed") < get_count ("ResultsReceived"))
    g_usleep (10000);
  written = get_count ("LogRowsWritten");
  report_at_least ("Into the log, 200,000 a second: committed",
                   (double) written / (read_clock (CLOCK_MONOTONIC) - start), "/s", 150000);
  report ("Into the log, 200,000 a second: lost", (double) (made - written), "results");
  g_object_unref (app);
  stop_perfqd (perfqd);
}

static double
get_mebibytes (GSubprocess *process, const char *field)
{
  g_autofree char *path =
      g_strdup_printf ("/proc/%s/status", g_subprocess_get_identifier (process));
  g_autofree char *status = NULL;
  g_autoptr (GError) error = NULL;

  g_file_get_contents (path, &status, NULL, &error);
  check (error);
  return g_ascii_strtod (strstr (status, field) + strlen (field), NULL) / 1024;
}

static GVariant *
call_root (const char *interface, const char *method, GVariant *parameters)
{
  g_autoptr (GError) error = NULL;
  GVariant *reply =
      g_dbus_connection_call_sync (connection, PERFQ_BUS_NAME, PERFQ_ROOT_PATH, interface, method,
                                   parameters, NULL, 0, -1, NULL, &error);

  check (error);
  return reply;
}

static gpointer
read_statistics (gpointer done)
{
  gboolean more = TRUE;

  for (guint64 cursor = 0; more;)
    {
      g_autoptr (GVariant) reply = call_root (PERFQ_RESULTS_INTERFACE, "GetStatistics",
                                              g_variant_new_parsed ("({'cursor': <%t>},)", cursor));
      g_autoptr (GVariant) info = g_variant_get_child_value (reply, 1);

      more = g_variant_lookup (info, "cursor", "t", &cursor);
    }
  g_atomic_int_set ((int *) done, TRUE);
  return NULL;
}

/* With a flood and an operator's calls at the same time. */
static void
measure_reading (GSubprocess *perfqd, PerfEventsCounters *app)
{
  double cpu = get_cpu_seconds (perfqd), slowest = 0;
  guint64 dropped = perf_events_counters_get_n_dropped (app);
  GThread *reader;
  int done;

  read_statistics (&done);
  report ("GetStatistics, 10,000 rows: perfqd's CPU", (get_cpu_seconds (perfqd) - cpu) * 1e3, "ms");

  done = FALSE;
  reader = g_thread_new ("reader", read_statistics, &done);
  while (!g_atomic_int_get (&done))
    {
      double start;

      run_at_rate (app, 600000, 0.25);
      start = read_clock (CLOCK_MONOTONIC);
      g_variant_unref (
          call_root (PERFQ_CONTROL_INTERFACE, "SetEnabled", g_variant_new ("(b)", TRUE)));
      slowest = MAX (slowest, read_clock (CLOCK_MONOTONIC) - start);
    }
  g_thread_join (reader);
  report ("Reading them amid 600,000 a second: dropped",
          (double) (perf_events_counters_get_n_dropped (app) - dropped), "results");
  report ("Reading them amid 600,000 a second: slowest setter", slowest * 1e3, "ms");
}

/* Each application is a connection of its own, and together they fill all 10,000 rows. */
static void
measure_memory (void)
{
  GSubprocess *perfqd = start_perfqd (BUILD PERFQD, TRUE, NULL);
  PerfEventsCounters *apps[N_APPS];

  for (guint i = 0; i < N_APPS; i++)
    apps[i] = new_app (names[i]);
  report ("Resident, 100 applications", get_mebibytes (perfqd, "VmRSS:"), "MiB");

  while (get_count ("ResultsReceived") < 10000000)
    for (guint i = 0; i < N_APPS; i++)
      {
        run_queries (apps[i], 20000, i * 100);
        sync_app (apps[(i + N_APPS - 3) % N_APPS]);
      }
  report ("Resident, after ten million results in 10,000 rows", get_mebibytes (perfqd, "VmRSS:"),
          "MiB");
  report_at_most ("Resident, at most", get_mebibytes (perfqd, "VmHWM:"), "MiB", 64);

  for (guint i = 1; i < N_APPS; i++)
    g_object_unref (apps[i]);
  measure_reading (perfqd, apps[0]);
  g_object_unref (apps[0]);
  stop_perfqd (perfqd);
}

static double
time_turn (PerfEventsCounters *app)
{
  double start = read_clock (CLOCK_THREAD_CPUTIME_ID);

  run_queries (app, TURN_QUERIES, 0);
  return (read_clock (CLOCK_THREAD_CPUTIME_ID) - start) * 1e9 / TURN_QUERIES;
}

/* The obvious design, for comparison. It has only the first four arguments of QueryFinished. */
static double
time_signals (void)
{
  double start = read_clock (CLOCK_PROCESS_CPUTIME_ID);

  for (guint64 i = 0; i < TURN_QUERIES; i++)
    {
      g_auto (GVariantBuilder) values = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{st}"));

      g_variant_builder_add (&values, "{st}", "task-clock", i);
      g_variant_builder_add (&values, "{st}", "page-faults", i);
      g_variant_builder_add (&values, "{st}", "context-switches", i);
      g_dbus_connection_emit_signal (connection, NULL, "/", "org.perfq.Bench", "Finished",
                                     g_variant_new ("(ssta{st})", "bench", names[0], i, &values),
                                     NULL);
    }
  g_dbus_connection_flush_sync (connection, NULL, NULL);
  return (read_clock (CLOCK_PROCESS_CPUTIME_ID) - start) * 1e9 / TURN_QUERIES;
}

static void
measure_sending (void)
{
  GSubprocess *perfqd = start_perfqd (BUILD PERFQD, TRUE, "--log-rate=1");
  g_autoptr (PerfEventsCounters) alone = new_app (NULL);
  PerfEventsCounters *app = new_app ("bench");
  double process = read_clock (CLOCK_PROCESS_CPUTIME_ID);
  double thread = read_clock (CLOCK_THREAD_CPUTIME_ID);
  double added[N_TURNS], on_thread, elsewhere, by_signal;

  for (guint i = 0; i < N_TURNS; i++)
    {
      added[i] = time_turn (app) - time_turn (alone);
      g_usleep (2000);
    }
  sync_app (app);
  elsewhere = read_clock (CLOCK_PROCESS_CPUTIME_ID) - process;
  elsewhere -= read_clock (CLOCK_THREAD_CPUTIME_ID) - thread;
  elsewhere *= 1e9 / (N_TURNS * TURN_QUERIES);
  on_thread = get_quartiles (added, N_TURNS).median;
  by_signal = time_signals ();

  report ("Sending: CPU of the query's thread (median)", on_thread, "ns/result");
  report ("Sending: CPU of the application's other threads", elsewhere, "ns/result");
  report ("Sending a D-Bus signal instead: CPU", by_signal, "ns/result");
  report ("Sending a D-Bus signal instead: ratio", by_signal / (on_thread + elsewhere), "times");
  g_object_unref (app);
  stop_perfqd (perfqd);
}

static void
measure_intake (void)
{
  measure_sending ();
  measure_statistics ("600,000 a second", 600000);
  measure_statistics ("2,000,000 a second", 2000000);
  measure_statistics ("flat out", G_MAXUINT);
  measure_log ();
  measure_memory ();
}

int
main (int argc, char **argv)
{
  const char *const parts[] = { "intake", "signals", "reports", NULL };
  void (*const measures[]) (void) = { measure_intake, measure_signals, measure_reports };
  const char *only = g_strv_contains (parts, argv[argc - 1]) ? argv[--argc] : NULL;
  gboolean json = wants_json (argc, argv);

  rig_set_up (json);
  if (!json)
    printf ("perfqd, default list, with its log on\n");
  for (guint i = 0; parts[i] != NULL; i++)
    if (only == NULL || g_str_equal (only, parts[i]))
      measures[i]();
  rig_tear_down ();
  return 0;
}
