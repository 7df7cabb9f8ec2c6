/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A host that loads the shared library as a plug-in, and unloads it. */

#include "perfq.h"
#include <dlfcn.h>

#define CALL(library, name) ((__typeof__ (&(name))) dlsym (library, #name))

static gpointer
count_and_unload (gpointer unused)
{
  void *library = dlopen (LIBRARY, RTLD_LAZY);
  PerfEventsCounters *counters;
  PerfQuery *query;

  g_assert_nonnull (library);
  counters = CALL (library, perf_events_counters_get_default) ();
  CALL (library, perf_events_counters_set_enabled) (counters, TRUE);
  query = CALL (library, perf_query_begin) (counters, "plug-in");
  CALL (library, perf_query_end) (query);
  g_assert_nonnull (CALL (library, perf_query_get_result) (query));
  CALL (library, perf_query_unref) (query);
  g_assert_cmpint (dlclose (library), ==, 0);
  /* The library's destructor for this thread runs now. */
  return NULL;
}

static void
test_dlclose (void)
{
  for (guint i = 0; i < 3; i++)
    g_thread_join (g_thread_new (NULL, count_and_unload, NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/hosts/thread-exits-after-dlclose", test_dlclose);
  return g_test_run ();
}
