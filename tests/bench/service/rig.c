/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "rig.h"

#include <glib/gstdio.h>
#include <stdio.h>

#define SYNC_MS 20000

GDBusConnection *connection;
char *names[N_NAMES];

static gboolean json;
static char *folder;
static GTestDBus *bus;

void
check (const GError *error)
{
  if (error == NULL)
    return;
  g_printerr ("bench-service: %s\n", error->message);
  exit (EXIT_FAILURE);
}

/* @relation is nullable, and then there is no target. */
static void
print_figure (const char *what, double value, const char *unit, const char *relation, double target)
{
  int places = value >= 1000 || value == (int) value ? 0 : value >= 2 ? 1 : 3;

  if (json)
    printf ("{\"benchmark\": \"service\", \"case\": \"%s\", \"value\": %.3f, \"unit\": \"%s\"",
            what, value, unit);
  else
    printf ("%-62s %10.*f %s", what, places, value, unit);
  if (relation != NULL && json)
    printf (", \"target\": %g", target);
  else if (relation != NULL)
    printf ("; target %s %g", relation, target);
  printf ("%s\n", json ? "}" : "");
  fflush (stdout);
}

void
report (const char *what, double value, const char *unit)
{
  print_figure (what, value, unit, NULL, 0);
}

void
report_at_most (const char *what, double value, const char *unit, double target)
{
  print_figure (what, value, unit, value <= target ? "at most" : "MISSED: at most", target);
}

void
report_at_least (const char *what, double value, const char *unit, double target)
{
  print_figure (what, value, unit, value >= target ? "at least" : "MISSED: at least", target);
}

double
read_clock (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

guint64
get_count (const char *property)
{
  g_autoptr (GVariant) value = NULL;
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      connection, PERFQ_BUS_NAME, PERFQ_ROOT_PATH, "org.freedesktop.DBus.Properties", "Get",
      g_variant_new ("(ss)", PERFQ_RESULTS_INTERFACE, property), NULL, 0, -1, NULL, NULL);

  if (reply == NULL)
    return 0;
  g_variant_get (reply, "(v)", &value);
  return g_variant_get_uint64 (value);
}

GSubprocess *
start_perfqd (const char *program, gboolean with_log, const char *option)
{
  g_autofree char *log = g_strdup_printf ("--log=%s/%u.db", folder, g_random_int ());
  g_autoptr (GSubprocess) wait = NULL;
  g_autoptr (GError) error = NULL;
  GSubprocess *perfqd =
      g_subprocess_new (0, &error, program, with_log ? log : "--no-log", option, NULL);

  check (error);
  wait = g_subprocess_new (0, &error, "gdbus", "wait", "-e", "-t", "20", PERFQ_BUS_NAME, NULL);
  check (error);
  g_subprocess_wait_check (wait, NULL, &error);
  check (error);
  return perfqd;
}

void
stop_perfqd (GSubprocess *perfqd)
{
  g_subprocess_force_exit (perfqd);
  g_subprocess_wait (perfqd, NULL, NULL);
  g_object_unref (perfqd);
}

void
sync_app (PerfEventsCounters *app)
{
  g_autoptr (GError) error = NULL;

  perf_events_counters_sync (app, SYNC_MS, &error);
  check (error);
}

PerfEventsCounters *
new_app (const char *name)
{
  PerfEventsCounters *app = perf_events_counters_new ();

  perf_events_counters_set_enabled (app, TRUE);
  if (name != NULL)
    {
      perf_events_counters_connect_service (app, name, "session");
      sync_app (app);
    }
  return app;
}

void
run_queries (PerfEventsCounters *app, guint n, guint first_name)
{
  for (guint i = 0; i < n; i++)
    perf_query_unref (perf_query_begin (app, names[first_name + i % 100]));
}

double
get_cpu_seconds (GSubprocess *process)
{
  clockid_t clock;

  clock_getcpuclockid ((pid_t) g_ascii_strtoll (g_subprocess_get_identifier (process), NULL, 10),
                       &clock);
  return read_clock (clock);
}

static void
remove_folder (void)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);

  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);

      g_unlink (path);
    }
  g_rmdir (folder);
}

void
rig_set_up (gboolean as_json)
{
  g_autoptr (GError) error = NULL;

  json = as_json;
  folder = g_dir_make_tmp ("bench-service-XXXXXX", &error);
  check (error);
  bus = g_test_dbus_new (G_TEST_DBUS_NONE);
  g_test_dbus_up (bus);
  g_setenv ("XDG_RUNTIME_DIR", folder, TRUE);
  connection = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, &error);
  check (error);
  for (guint i = 0; i < N_NAMES; i++)
    names[i] = g_strdup_printf ("GET /orders/%u/items", i);
}

void
rig_tear_down (void)
{
  g_object_unref (connection);
  g_test_dbus_down (bus);
  g_object_unref (bus);
  remove_folder ();
}
