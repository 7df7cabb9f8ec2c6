/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The methods of PerfEventsCounters that concern perfqd. */

#include "perf-events-counters-private.h"

/**
 * perf_events_counters_connect_service:
 * @self: the counters
 * @app_name: (nullable): what operators will know the application by; %NULL for
 *   the program's name
 * @bus: (nullable): `session`, `system`, `none` or a D-Bus address; %NULL for
 *   `$PERFQ_BUS`, or else the session bus
 *
 * Sends results to perfqd from now on, and lets it change the settings.
 *
 * This starts one thread and needs no main loop. It never fails: whenever the
 * bus or perfqd is missing, the thread keeps trying, and results wait in a queue
 * of 16 MiB. It does not block either, except that a second call first does what
 * perf_events_counters_disconnect_service() does. When the process exits
 * normally, its last results are delivered, which takes one second at most.
 *
 * Call it after the last `fork`. The child of a connected process counts only
 * for itself.
 */
void
perf_events_counters_connect_service (PerfEventsCounters *self,
                                      const char *app_name,
                                      const char *bus)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));

  perf_client_connect (self->client, app_name, bus);
}

/**
 * perf_events_counters_disconnect_service:
 * @self: the counters
 *
 * Delivers the results that are still queued, waiting one second at most, then
 * leaves the bus and ends the thread. The settings stay as they are.
 *
 * A thread that is stuck, as in a log handler that blocks, is left behind after
 * five seconds. Until it has ended, connecting only logs why it cannot.
 */
void
perf_events_counters_disconnect_service (PerfEventsCounters *self)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));

  perf_client_disconnect (self->client);
}

/**
 * perf_events_counters_sync:
 * @self: the counters
 * @timeout_ms: how long to wait
 * @error: return location for a #GIOErrorEnum
 *
 * Waits until the service's settings apply here, and it has every result made
 * so far, or knows that it was dropped. A short-lived program calls this before
 * its first query.
 *
 * It fails at once when there is no bus, or no perfqd that the bus can start,
 * and with %G_IO_ERROR_TIMED_OUT when either does not answer. The error is
 * %G_IO_ERROR_NOT_INITIALIZED if the application has not asked to connect.
 *
 * Returns: whether the service has answered
 */
gboolean
perf_events_counters_sync (PerfEventsCounters *self, guint timeout_ms, GError **error)
{
  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), FALSE);
  g_return_val_if_fail (error == NULL || *error == NULL, FALSE);

  return perf_client_sync (self->client, timeout_ms, error);
}
