/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Shares a backend's file descriptors between the counters and the server's cache of open files. */

#include "perf-pg-private.h"

#include <storage/fd.h>

static bool is_reserved;
static bool has_run_statements;
static guint n_acquired;

void
perf_pg_descriptors_rehearse (void)
{
  g_autoptr (GTypeClass) class = g_type_class_ref (PERF_TYPE_DESCRIPTORS_HOLDER);
  g_autoptr (PerfDescriptorsHolder) holder = NULL;

  /* That finds out, and logs, what cannot be counted. With a bus, libperfq does so at a fork. */
  if (!perf_events_counters_is_connected (perf_pg_counters))
    holder = perf_events_counters_prepare_thread (perf_pg_counters);
}

void
perf_pg_descriptors_release (void)
{
  for (; n_acquired > 0; n_acquired--)
    ReleaseExternalFD ();
  is_reserved = false;
  has_run_statements = true;
}

void
perf_pg_descriptors_reserve (void)
{
  PerfDescriptorsHolder *holder;

  if (likely (is_reserved))
    return;

  /* The cache grows to nearly the limit, and libperfq opens nothing past 70% of that. The server
   * opens its files again as it needs them. */
  if (has_run_statements)
    closeAllVfds ();

  if ((holder = perf_events_counters_prepare_thread (perf_pg_counters)) == NULL)
    return;
  while (n_acquired < perf_descriptors_holder_get_n_descriptors (holder) && AcquireExternalFD ())
    n_acquired++;
  g_object_unref (holder);
  is_reserved = true;
}
