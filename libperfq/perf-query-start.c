/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The two calls that lead from a PerfEventsCounters to a query. */

#include "perf-events-counters-private.h"

static inline guint64
get_serial (PerfEventsCounters *counters)
{
  perf_client_refresh (counters->client);
  return atomic_load_explicit (&counters->settings.serial, memory_order_relaxed);
}

/**
 * perf_query_new: (constructor)
 * @counters: the settings to count by
 * @name: (nullable): what results call it; copied, and cut at 1,024 bytes
 * @parent: (nullable): the query whose total includes this one, or %NULL for a root
 *
 * Makes a query that no thread has entered. Its wall time starts now. Use this
 * for work that is no part of whatever the thread is doing, such as each
 * request on a main loop.
 *
 * A child is sampled if its root is. If @parent has ended, or was made while
 * counting was off, the new query is a root. If the new query is inert, the
 * totals of an active @parent are partial.
 *
 * Returns: (transfer full): the query, inert if counting is off
 */
PerfQuery *
perf_query_new (PerfEventsCounters *counters, const char *name, PerfQuery *parent)
{
  guint64 serial;

  g_return_val_if_fail (counters != NULL, &perf_query_off);

  serial = get_serial (counters);
  if (serial == 0 && !perf_query_is_counted (parent))
    return &perf_query_off;
  return perf_query_make (&counters->settings, serial, name, parent);
}

/**
 * perf_query_begin: (constructor)
 * @counters: the settings to count by
 * @name: (nullable): what results call it; copied, and cut at 1,024 bytes
 *
 * Makes a child of this thread's current query, or a root if there is none,
 * and enters it.
 *
 * Returns: (transfer full): the query, inert if counting is off or 256 queries are nested
 */
PerfQuery *
perf_query_begin (PerfEventsCounters *counters, const char *name)
{
  guint64 serial;

  g_return_val_if_fail (counters != NULL, &perf_query_off);

  serial = get_serial (counters);
  return serial == 0 ? &perf_query_off
                     : perf_query_make_and_enter (&counters->settings, serial, name);
}
