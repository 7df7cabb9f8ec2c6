/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a QueryFinished signal costs perfqd, beside what GDBus alone takes to send the same. Nobody
 * listens to either. The log is off, since its commits would fall unevenly among the bursts. */

#include "rig.h"

#define N_BURSTS 9
/* One second's allowance. */
#define BURST 1000
#define SENDING_US (G_USEC_PER_SEC / 5)
#define PAUSE_US G_USEC_PER_SEC

#define TARGET 1.3

static void
keep_arguments (GDBusConnection *bus,
                const char *sender,
                const char *path,
                const char *interface,
                const char *member,
                GVariant *arguments,
                gpointer kept)
{
  *(GVariant **) kept = g_variant_ref (arguments);
}

static GVariant *
catch_signal (PerfEventsCounters *app)
{
  GVariant *arguments = NULL;
  guint id = g_dbus_connection_signal_subscribe (
      connection, NULL, PERFQ_RESULTS_INTERFACE, "QueryFinished", NULL, NULL,
      G_DBUS_SIGNAL_FLAGS_NONE, keep_arguments, &arguments, NULL);

  /* The bus has our rule once it has passed this call on. */
  get_count ("SignalsNotSent");
  run_queries (app, 1, 0);
  sync_app (app);
  g_usleep (SENDING_US);
  while (arguments == NULL)
    g_main_context_iteration (NULL, TRUE);
  g_dbus_connection_signal_unsubscribe (connection, id);
  return arguments;
}

/* These give microseconds of CPU for each. */
static double
time_bare (GVariant *arguments)
{
  double start = read_clock (CLOCK_PROCESS_CPUTIME_ID);

  for (guint i = 0; i < BURST; i++)
    g_dbus_connection_emit_signal (connection, NULL, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE,
                                   "QueryFinished", arguments, NULL);
  g_dbus_connection_flush_sync (connection, NULL, NULL);
  return (read_clock (CLOCK_PROCESS_CPUTIME_ID) - start) * 1e6 / BURST;
}

static double
time_results (GSubprocess *perfqd, PerfEventsCounters *app)
{
  double start = get_cpu_seconds (perfqd);

  /* A sync at once would hurry the signals. Its reply leaves perfqd after them. */
  run_queries (app, BURST, 0);
  g_usleep (SENDING_US);
  sync_app (app);
  return (get_cpu_seconds (perfqd) - start) * 1e6 / BURST;
}

static double
time_without_signals (void)
{
  GSubprocess *perfqd = start_perfqd (BUILD PERFQD, FALSE, "--no-signals");
  PerfEventsCounters *app = new_app ("bench");
  double times[N_BURSTS];

  for (guint i = 0; i < N_BURSTS; i++)
    times[i] = time_results (perfqd, app);
  g_object_unref (app);
  stop_perfqd (perfqd);
  return get_quartiles (times, N_BURSTS).median;
}

void
measure_signals (void)
{
  double rest = time_without_signals ();
  GSubprocess *perfqd = start_perfqd (BUILD PERFQD, FALSE, NULL);
  PerfEventsCounters *app = new_app ("bench");
  g_autoptr (GVariant) arguments = catch_signal (app);
  g_autofree guint8 *zeros = g_malloc0 (g_variant_get_size (arguments));
  g_autoptr (GVariant) bytes = g_variant_ref_sink (
      g_variant_new ("(@ay)", g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, zeros,
                                                         g_variant_get_size (arguments), 1)));
  double ours[N_BURSTS], bare[N_BURSTS], flat[N_BURSTS], ratios[N_BURSTS];

  for (guint i = 0; i < N_BURSTS; i++)
    {
      g_usleep (PAUSE_US);
      ours[i] = time_results (perfqd, app) - rest;
      bare[i] = time_bare (arguments);
      flat[i] = time_bare (bytes);
      ratios[i] = ours[i] / bare[i];
    }
  g_assert_cmpuint (get_count ("SignalsNotSent"), ==, 0);

  report ("QueryFinished: perfqd's CPU", get_quartiles (ours, N_BURSTS).median, "us/signal");
  report ("QueryFinished: GDBus alone, given the arguments ready made",
          get_quartiles (bare, N_BURSTS).median, "us/signal");
  report ("QueryFinished: GDBus alone, with one array of as many bytes",
          get_quartiles (flat, N_BURSTS).median, "us/signal");
  report_at_most ("QueryFinished: to GDBus alone, with the same arguments",
                  get_quartiles (ratios, N_BURSTS).median, "times", TARGET);
  g_object_unref (app);
  stop_perfqd (perfqd);
}
