/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The methods of PerfEventsCounters that concern perfqd. */

#include "perf-events-counters-private.h"

/**
 * perf_events_counters_connect_service:
 * @self: the counters
 * @app_name: (nullable): what operators will know the application by; %NULL for
 *   the program's name. `$PERFQ_APP` replaces it.
 * @bus: (nullable): `session`, `system`, `none` or a `unix:` address; %NULL for
 *   `$PERFQ_BUS`, or else the session bus
 *
 * Sends results to perfqd from now on, and lets it change the settings. Every
 * process that is forked afterwards shares the connection, with no further call.
 * One that calls this itself becomes an application of its own.
 *
 * This starts one thread, the relay, and needs no main loop. When this process
 * has gone, a descendant starts the relay anew at its next query.
 *
 * It never fails: whenever the bus or perfqd is missing, the relay keeps trying,
 * and results wait in a queue of 16 MiB. It does not wait for the bus either,
 * except that a second call first does what
 * perf_events_counters_disconnect_service() does. When the process exits
 * normally, its last results are delivered, which takes one second at most.
 */
void
perf_events_counters_connect_service (PerfEventsCounters *self,
                                      const char *app_name,
                                      const char *bus)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));

  perf_client_connect (self->client, PERF_CLIENT_CONNECTED, app_name, bus);
}

/**
 * perf_events_counters_prepare_service:
 * @self: the counters
 * @app_name: (nullable): as for [method@EventsCounters.connect_service]
 * @bus: (nullable): likewise
 *
 * Connects as [method@EventsCounters.connect_service] does, but starts nothing,
 * here or in any descendant. One of them calls [method@EventsCounters.run_relay].
 * This is for a host that may not have a thread of the library's.
 */
void
perf_events_counters_prepare_service (PerfEventsCounters *self,
                                      const char *app_name,
                                      const char *bus)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));

  perf_client_connect (self->client, PERF_CLIENT_PREPARED, app_name, bus);
}

/**
 * perf_events_counters_run_relay:
 * @self: the counters
 * @cancellable: (nullable): ends it, once the results so far are delivered or a second has passed
 *
 * Does the relay's work on this thread, for every process that shares what
 * [method@EventsCounters.prepare_service] has prepared. While another relay runs,
 * it waits to take that one's place. A relay may be killed at any time; results
 * wait for the next.
 *
 * The thread takes signals only while the relay is waiting, so a signal handler
 * may cancel @cancellable. It returns at once if nothing has been prepared.
 */
void
perf_events_counters_run_relay (PerfEventsCounters *self, GCancellable *cancellable)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));
  g_return_if_fail (cancellable == NULL || G_IS_CANCELLABLE (cancellable));

  perf_client_run_relay (self->client, cancellable);
}

/**
 * perf_events_counters_is_connected:
 * @self: the counters
 *
 * Tells a library whether its host, or an ancestor of this process, has chosen
 * where results go. It says nothing of whether perfqd is there.
 *
 * Returns: whether this process has a connection, its own or an inherited one
 */
gboolean
perf_events_counters_is_connected (PerfEventsCounters *self)
{
  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), FALSE);

  perf_client_refresh (self->client);
  return self->client->mode != PERF_CLIENT_IDLE;
}

/**
 * perf_events_counters_follow_service:
 * @self: the counters
 *
 * Undoes the setters that were called in this forked process, which has the
 * whole application's settings again. That is announced as an operator's change
 * is. Without a connection it does nothing.
 */
void
perf_events_counters_follow_service (PerfEventsCounters *self)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));

  perf_follower_lock (&self->client->follower);
  perf_follower_end_deviation (&self->client->follower);
  perf_follower_unlock (&self->client->follower);
}

/**
 * perf_events_counters_disconnect_service:
 * @self: the counters
 *
 * Delivers the results that are still queued, waiting one second at most, then
 * leaves the bus and ends the thread. The settings stay as they are. Only this
 * process leaves: others that share the connection go on using it.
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
 * so far by any process of the application, or knows that it was dropped. A short-lived program
 * calls this before its first query.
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
