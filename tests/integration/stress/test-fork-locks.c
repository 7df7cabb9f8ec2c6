/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A fork copies the locks that other threads hold. Here one thread is inside GObject nearly all
 * the time, so a child that needs GObject's locks soon hangs. */

#include <perfq.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_FORKS 100
#define CHILD_SECONDS 30

static int stopping; /* (atomic) */

static gpointer
churn_objects (gpointer unused)
{
  while (!g_atomic_int_get (&stopping))
    g_object_unref (g_object_new (G_TYPE_OBJECT, NULL));

  return NULL;
}

/* Replaces the thread's holder and the events, and drops one event as a duplicate. */
static gboolean
count_with (PerfEventsCounters *counters, const char *list)
{
  g_autoptr (PerfQuery) query = NULL;
  guint64 count;

  perf_events_counters_set_event_list (counters, list, NULL);
  query = perf_query_begin (counters, "query");
  perf_query_end (query);
  return perf_result_get_value (perf_query_get_result (query), "page-faults", &count);
}

static gboolean
count_with_two_lists (PerfEventsCounters *counters)
{
  return count_with (counters, "page-faults,task-clock,faults") &&
         count_with (counters, "page-faults");
}

static void
test_child_needs_no_lock (void)
{
  g_autoptr (PerfEventsCounters) counters = perf_events_counters_new ();
  GThread *thread = g_thread_new ("objects", churn_objects, NULL);

  perf_events_counters_set_enabled (counters, TRUE);
  g_assert_true (count_with_two_lists (counters));

  for (int i = 0; i < N_FORKS; i++)
    {
      pid_t child = fork ();
      int status;

      if (child == 0)
        {
          alarm (CHILD_SECONDS);
          _exit (count_with_two_lists (counters) ? EXIT_SUCCESS : EXIT_FAILURE);
        }
      g_assert_cmpint (waitpid (child, &status, 0), ==, child);
      g_assert_cmpint (status, ==, 0);
    }

  g_atomic_int_set (&stopping, TRUE);
  g_thread_join (thread);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/fork/child-counts-whatever-lock-gobject-held", test_child_needs_no_lock);

  return g_test_run ();
}
