/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What is done once in a process, whether the extension or the preload library comes first. */

#include "perf-sqlite-work-private.h"

/* A short-lived host, such as the sqlite3 shell, gets the service's settings before its first
 * statement, and is not held up for long by a service that hangs. */
#define SYNC_TIMEOUT_MS 250

gboolean
perf_sqlite_connect_service (const char *bus, const char *app_name)
{
  PerfEventsCounters *counters = perf_events_counters_get_default ();

  perf_events_counters_connect_service (counters, app_name, bus);
  return perf_events_counters_sync (counters, SYNC_TIMEOUT_MS, NULL);
}

PerfEventsCounters *
perf_sqlite_start (void)
{
  static int started;
  PerfEventsCounters *counters = perf_events_counters_get_default ();

  /* Other threads do not wait for the first, since a child that one of them forked would wait for
   * ever. So each declares the events for itself. */
  perf_sqlite_work_declare_events (counters);
  if (g_atomic_int_exchange (&started, TRUE))
    return counters;

  /* A host that uses libperfq itself, or whose parent does, keeps the name and the bus. */
  if (!perf_events_counters_is_connected (counters))
    perf_events_counters_connect_service (counters, NULL, NULL);
  perf_events_counters_sync (counters, SYNC_TIMEOUT_MS, NULL);
  return counters;
}
