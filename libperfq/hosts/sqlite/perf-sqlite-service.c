/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What is done once in a process, whether the extension or the preload library comes first. */

#include "perf-sqlite-work-private.h"

#include <signal.h>

/* A short-lived host, such as the sqlite3 shell, gets the service's settings before its first
 * statement, and is not held up for long by a service that hangs. */
#define SYNC_TIMEOUT_MS 250

/* GLib ignores SIGPIPE for the whole process when it sets up this class, so that “sqlite3 | head”
 * would never end. Its sockets do not need that. */
static void
set_up_sockets_keeping_sigpipe (void)
{
  struct sigaction hosts;

  sigaction (SIGPIPE, NULL, &hosts);
  g_type_class_unref (g_type_class_ref (G_TYPE_SOCKET));
  sigaction (SIGPIPE, &hosts, NULL);
}

gboolean
perf_sqlite_connect_service (const char *bus, const char *app_name)
{
  PerfEventsCounters *counters = perf_events_counters_get_default ();

  perf_events_counters_connect_service (counters, app_name, bus);
  return perf_events_counters_sync (counters, SYNC_TIMEOUT_MS, NULL);
}

/* A host that uses libperfq itself keeps the name and the bus that it chose. */
static void
connect_unless_host_has (void)
{
  g_autoptr (GError) error = NULL;

  perf_events_counters_sync (perf_events_counters_get_default (), SYNC_TIMEOUT_MS, &error);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED))
    perf_sqlite_connect_service (NULL, NULL);
}

PerfEventsCounters *
perf_sqlite_start (void)
{
  static int started;
  PerfEventsCounters *counters = perf_events_counters_get_default ();

  /* Other threads do not wait for the first, since a child that one of them forked would wait for
   * ever. So each declares the events for itself. */
  perf_sqlite_work_declare_events (counters);
  if (!g_atomic_int_exchange (&started, TRUE))
    {
      set_up_sockets_keeping_sigpipe ();
      connect_unless_host_has ();
    }

  return counters;
}
