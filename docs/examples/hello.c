/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <perfq.h>

static volatile char pages[100][4096] __attribute__ ((aligned (4096)));

int
main (void)
{
  PerfEventsCounters *counters = perf_events_counters_get_default ();
  perf_events_counters_connect_service (counters, "hello", NULL);
  perf_events_counters_sync (counters, 5000, NULL); /* take the operator's settings */

  g_autoptr (PerfQuery) query = perf_query_begin (counters, "touch 100 pages");
  for (int i = 0; i < 100; i++)
    pages[i][0] = 1;
  perf_query_end (query);

  guint64 faults;
  PerfResult *result = perf_query_get_result (query); /* NULL while counting is off */
  if (result != NULL && perf_result_get_value (result, "page-faults", &faults))
    g_print ("%" G_GUINT64_FORMAT " page faults\n", faults);
  perf_events_counters_sync (counters, 5000, NULL); /* deliver the result */
}
