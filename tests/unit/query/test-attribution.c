/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Which query a thread's work is charged to. */

#include "process.h"
#include "support.h"
#include "worker.h"
#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t all_inside;

static gpointer
touch_together (gpointer query)
{
  warm_stack ();
  perf_query_enter (query);
  pthread_barrier_wait (&all_inside);
  touch_pages (100);
  perf_query_leave (query);
  return NULL;
}

static void
test_eight_threads (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) query = perf_query_new (counters, "parallel", NULL);
  GThread *threads[8];
  PerfResult *result;

  pthread_barrier_init (&all_inside, NULL, 8);
  for (guint i = 0; i < 8; i++)
    threads[i] = g_thread_new (NULL, touch_together, query);
  for (guint i = 0; i < 8; i++)
    g_thread_join (threads[i]);
  perf_query_end (query);

  assert_faults (get_total (query, "page-faults"), 800);
  result = perf_query_get_result (query);
  g_assert_cmpuint (perf_result_get_n_threads (result), ==, 8);
  for (guint i = 0; i < 8; i++)
    {
      guint64 faults = 0;

      g_assert_true (perf_result_get_thread_value (result, i, "page-faults", &faults));
      assert_faults (faults, 100);
      g_assert_cmpint (perf_result_get_thread_id (result, i), !=, gettid ());
    }
}

static void
test_end_now (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (Worker) worker = worker_new ();
  g_autoptr (PerfQuery) alone = perf_query_begin (counters, "alone");
  PerfQuery *shared;

  touch_pages (7);
  perf_query_end_now (alone);
  assert_faults (get_total (alone, "page-faults"), 7);
  g_assert_cmpint (get_status (alone, "page-faults"), ==, PERF_EVENT_STATUS_COUNTED);

  shared = perf_query_new (counters, "shared", NULL);
  worker_run (worker, (WorkerFunc) perf_query_enter, shared);
  perf_query_enter (shared);
  touch_pages (30);
  perf_query_end_now (shared);
  g_assert_null (perf_query_get_current ());
  assert_faults (get_total (shared, "page-faults"), 30);
  g_assert_cmpint (get_status (shared, "page-faults"), ==, PERF_EVENT_STATUS_PARTIAL);

  /* The thread inside keeps the memory, which a new query would otherwise be given. */
  perf_query_unref (shared);
  g_autoptr (PerfQuery) next = perf_query_begin (counters, "next");
  g_assert_true (next != shared);
  worker_run (worker, (WorkerFunc) perf_query_leave, shared);
  perf_query_end (next);
  assert_counts_exactly (counters);
}

static void
test_nesting (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "parent");
  g_autoptr (PerfQuery) child = NULL;
  g_autoptr (PerfQuery) grandchild = NULL;

  touch_pages (1);
  child = perf_query_begin (counters, "child");
  touch_pages (20);
  grandchild = run_touching (counters, 300);
  g_assert_true (perf_query_get_current () == child);
  perf_query_end (child);
  touch_pages (4);
  g_assert_null (perf_query_get_result (parent));
  perf_query_end (parent);

  g_assert_null (perf_query_get_current ());
  assert_faults (get_self (parent, "page-faults"), 5);
  assert_faults (get_total (parent, "page-faults"), 325);
  assert_faults (get_self (child, "page-faults"), 20);
  assert_faults (get_total (child, "page-faults"), 320);
  g_assert_cmpuint (get_total (parent, "task-clock"), ==,
                    get_self (parent, "task-clock") + get_total (child, "task-clock"));
  g_assert_cmpuint (perf_result_get_parent_id (perf_query_get_result (parent)), ==, 0);
  g_assert_cmpuint (perf_result_get_parent_id (perf_query_get_result (child)), ==,
                    perf_query_get_id (parent));
  g_assert_cmpuint (perf_result_get_id (perf_query_get_result (child)), ==,
                    perf_result_get_parent_id (perf_query_get_result (grandchild)));
}

static void
enter_and_touch (gpointer query)
{
  perf_query_enter (query);
  touch_pages (100);
}

static void
test_thread_exits_inside (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) query = perf_query_new (counters, "abandoned", NULL);
  Worker *worker = worker_new ();
  int thread_id = worker_get_thread_id (worker);

  worker_run (worker, enter_and_touch, query);
  perf_query_end (query);
  g_assert_null (perf_query_get_result (query));
  worker_free (worker);

  /* Exiting is the thread's work too, and may fault. */
  g_assert_cmpuint (get_total (query, "page-faults"), >=, 100);
  assert_faults (MIN (get_total (query, "page-faults") / 10, 100), 10);
  g_assert_cmpint (perf_result_get_thread_id (perf_query_get_result (query), 0), ==, thread_id);
}

static void
test_last_reference_ends (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "parent");

  {
    g_autoptr (PerfQuery) scope = perf_query_begin (counters, "scope");

    perf_query_unref (perf_query_ref (scope));
    g_assert_true (perf_query_get_current () == scope);
    touch_pages (10);
  }
  g_assert_true (perf_query_get_current () == parent);
  perf_query_end (parent);
  assert_faults (get_total (parent, "page-faults"), 10);
  assert_faults (get_self (parent, "page-faults"), 0);
}

static void
test_result_outlives_everything (void)
{
  PerfEventsCounters *counters = new_counters ("default");
  PerfQuery *query = run_touching (counters, 100);
  g_autoptr (PerfResult) result = perf_result_ref (perf_query_get_result (query));
  guint64 faults = 0;

  perf_query_unref (query);
  perf_query_unref (run_touching (counters, 7));
  g_object_unref (counters);
  g_assert_true (perf_result_get_value (result, "faults", &faults));
  assert_faults (faults, 100);
  g_assert_false (perf_result_get_value (result, "no-such-event", &faults));
  g_assert_null (perf_result_dup_event_value (result, "major-faults"));
}

static void
test_rename_and_discard (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, NULL);
  g_autoptr (PerfQuery) child = perf_query_begin (counters, "probe");

  touch_pages (10);
  perf_query_discard (child);
  perf_query_set_name (parent, "GET /users");
  perf_query_end (parent);
  perf_query_set_name (parent, "too late");

  g_assert_null (perf_query_get_result (child));
  g_assert_cmpstr (perf_result_get_name (perf_query_get_result (parent)), ==, "GET /users");
  assert_faults (get_total (parent, "page-faults"), 10);
}

static void
test_never_entered (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) empty = perf_query_new (counters, "empty", NULL);
  g_autoptr (PerfQuery) group = perf_query_new (counters, "group", NULL);
  g_autoptr (PerfQuery) member = perf_query_new (counters, "member", group);

  enter_and_touch (member);
  perf_query_end (member);
  perf_query_end (group);
  perf_query_end (empty);
  assert_missing (empty, "page-faults", PERF_EVENT_STATUS_NOT_COUNTED, "no thread entered");
  assert_faults (get_total (group, "page-faults"), 100);
  g_assert_cmpuint (get_self (group, "page-faults"), ==, 0);
}

static void
test_enter_late (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) owner = perf_query_new (counters, "owner", NULL);
  g_autoptr (PerfQuery) bystander = perf_query_begin (counters, "bystander");

  touch_pages (30);
  perf_query_enter_late (owner);
  touch_pages (2);
  perf_query_end (owner);
  touch_pages (5);
  perf_query_end (bystander);
  assert_faults (get_total (owner, "page-faults"), 32);
  assert_faults (get_total (bystander, "page-faults"), 5);
}

static void
spin_for (gint64 microseconds)
{
  for (gint64 end = g_get_monotonic_time () + microseconds; g_get_monotonic_time () < end;)
    continue;
}

/* Most pieces do nothing that the kernel counts, and so take the short way. */
static gpointer
work_in_pieces (gpointer query)
{
  warm_stack ();
  for (int i = 0; i < 1000; i++)
    {
      g_assert_true (perf_query_resume (query));
      g_assert_true (perf_query_get_current () == query);
      spin_for (3);
      if (i % 100 == 50)
        touch_pages (10);
      perf_query_pause (query);

      g_assert_null (perf_query_get_current ());
      spin_for (20);
      if (i % 100 == 70)
        touch_pages (7);
    }
  return NULL;
}

static void
test_pause (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("task-clock,page-faults");
  g_autoptr (PerfQuery) query = NULL;
  gint64 start = g_get_monotonic_time ();
  guint64 cpu = 0;
  PerfResult *result;

  spin_for (1);
  query = perf_query_begin (counters, "cursor");
  perf_query_pause (query);
  work_in_pieces (query);
  g_thread_join (g_thread_new (NULL, work_in_pieces, query));
  perf_query_end (query);

  result = perf_query_get_result (query);
  assert_faults (get_total (query, "page-faults"), 200);
  g_assert_cmpuint (get_total (query, "task-clock"), >, 2000 * 1500);
  g_assert_cmpuint (get_total (query, "task-clock"), <=, perf_result_get_wall_ns (result));
  g_assert_cmpuint (perf_result_get_wall_ns (result) / 1000, <,
                    g_get_monotonic_time () - start - (gint64) 2000 * 19);

  for (guint i = 0; i < 2; i++)
    {
      guint64 part = 0;

      g_assert_true (perf_result_get_thread_value (result, i, "task-clock", &part));
      cpu += part;
    }
  g_assert_cmpuint (cpu, ==, get_total (query, "task-clock"));
}

static void
test_child_of_resumed_query (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("task-clock,page-faults");
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "parent");

  for (int i = 0; i < 10; i++)
    {
      g_autoptr (PerfQuery) child = NULL;

      perf_query_pause (parent);
      perf_query_resume (parent);
      child = perf_query_begin (counters, "child");
      touch_pages (10);
    }

  perf_query_pause (parent);
  g_assert_true (perf_events_counters_set_event_list (counters, "task-clock", NULL));
  g_assert_false (perf_query_resume (parent));
  touch_pages (5);
  perf_query_end (parent);
  assert_faults (get_total (parent, "page-faults"), 105);
  assert_faults (get_self (parent, "page-faults"), 5);
}

static void
test_two_lists (void)
{
  g_autoptr (PerfEventsCounters) requests = new_counters ("page-faults,voluntary-switches");
  g_autoptr (PerfEventsCounters) statements = new_counters ("minor-faults,page-faults");
  g_autoptr (PerfEventsCounters) steps = new_counters ("task-clock");
  g_autoptr (PerfQuery) request = perf_query_begin (requests, "request");
  g_autoptr (PerfQuery) statement = NULL;
  g_autoptr (PerfQuery) step = NULL;

  touch_pages (1);
  statement = perf_query_begin (statements, "statement");
  touch_pages (20);
  step = perf_query_begin (steps, "step");
  touch_pages (300);
  sleep_times (5);
  perf_query_end (step);
  perf_query_end (statement);
  perf_query_end (request);

  /* A child's other list leaves no gap in its ancestors' totals. */
  g_assert_cmpuint (perf_result_get_n_events (perf_query_get_result (step)), ==, 1);
  assert_faults (get_self (statement, "minor-faults"), 20);
  assert_faults (get_total (statement, "minor-faults"), 320);
  assert_faults (get_self (request, "page-faults"), 1);
  assert_faults (get_total (request, "page-faults"), 321);
  g_assert_cmpuint (get_total (request, "voluntary-switches"), >=, 5);
  g_assert_cmpint (get_status (request, "page-faults"), ==, PERF_EVENT_STATUS_COUNTED);
}

static void
test_child_after_list_change (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults,minor-faults");
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "parent");
  g_autoptr (PerfQuery) child = NULL;

  touch_pages (1);
  perf_query_leave (parent);
  set_list (counters, "page-faults");
  child = perf_query_new (counters, "child", parent);
  enter_and_touch (child);
  perf_query_end (child);
  perf_query_end (parent);

  assert_faults (get_total (parent, "page-faults"), 101);
  g_assert_cmpint (get_status (parent, "page-faults"), ==, PERF_EVENT_STATUS_COUNTED);
  assert_faults (get_total (parent, "minor-faults"), 1);
  g_assert_cmpint (get_status (parent, "minor-faults"), ==, PERF_EVENT_STATUS_PARTIAL);
}

static void
test_child_after_switching_off (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "parent");
  g_autoptr (PerfQuery) child = NULL;

  touch_pages (1);
  perf_query_leave (parent);
  perf_events_counters_set_enabled (counters, FALSE);
  child = perf_query_new (counters, "child", parent);
  enter_and_touch (child);
  perf_query_end (child);
  perf_query_end (parent);

  g_assert_false (perf_query_is_active (child));
  assert_faults (get_total (parent, "page-faults"), 1);
  g_assert_cmpint (get_status (parent, "page-faults"), ==, PERF_EVENT_STATUS_PARTIAL);
}

static void
test_query_outlives_its_counters (void)
{
  PerfEventsCounters *counters = new_counters ("default");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "orphan");
  g_autoptr (PerfQuery) child = perf_query_new (counters, "child", query);
  g_autoptr (Worker) worker = NULL;

  touch_pages (10);
  perf_query_leave (query);
  perf_events_counters_attach (counters, NULL);
  g_object_unref (counters);

  worker = worker_new ();
  worker_run (worker, enter_and_touch, child);
  worker_run (worker, (WorkerFunc) perf_query_end, child);
  enter_and_touch (query);
  perf_query_end (query);
  assert_faults (get_total (query, "page-faults"), 210);
  g_assert_cmpuint (count_perf_descriptors (), ==, 0);
  g_assert_false (g_main_context_iteration (NULL, FALSE));
}

static void
test_off_is_inert (void)
{
  g_autoptr (PerfEventsCounters) counters = perf_events_counters_new ();
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "off");
  g_autoptr (PerfQuery) child = NULL;

  g_assert_false (perf_query_is_active (query));
  g_assert_null (perf_query_get_current ());
  g_assert_cmpuint (perf_query_get_id (query), ==, 0);
  g_assert_true (perf_query_set_label (query, "key", "value"));
  perf_query_set_name (query, "name");
  perf_query_enter (query);
  perf_query_enter_late (query);
  perf_query_leave (query);

  perf_events_counters_set_enabled (counters, TRUE);
  child = perf_query_new (counters, "child", query);
  perf_query_end (child);
  g_assert_cmpuint (perf_result_get_parent_id (perf_query_get_result (child)), ==, 0);

  perf_query_discard (query);
  perf_query_end (query);
  g_assert_null (perf_query_get_result (query));
}

static guint n_sampled;

static void
run_sampled_tree (gpointer counters)
{
  g_autoptr (PerfQuery) root = perf_query_begin (counters, "root");
  g_autoptr (PerfQuery) child = run_touching (counters, 3);
  g_autoptr (PerfQuery) sibling = perf_query_new (counters, "sibling", root);

  perf_query_end (root);
  g_assert_cmpint (perf_query_is_active (child), ==, perf_query_is_active (root));
  g_assert_cmpint (perf_query_is_active (sibling), ==, perf_query_is_active (root));
  g_assert_cmpint (perf_query_get_result (root) != NULL, ==, perf_query_is_active (root));
  if (!perf_query_is_active (root))
    return;
  assert_faults (get_total (root, "page-faults"), 3);
  g_assert_cmpuint (perf_result_get_sample_every (perf_query_get_result (child)), ==,
                    perf_events_counters_get_sample_every (counters));
  n_sampled++;
}

static void
test_sampling (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  guint n_even = 0;

  perf_events_counters_set_sample_every (counters, 10);
  for (guint i = 0; i < 2000; i++)
    {
      guint before = n_sampled;

      run_sampled_tree (counters);
      n_even += i % 2 == 0 && n_sampled > before;
    }
  g_assert_cmpuint (n_sampled, ==, 200);
  /* Two kinds of query that take turns are both seen. */
  g_assert_cmpuint (n_even, >=, 80);
  g_assert_cmpuint (n_even, <=, 120);

  /* The rate holds with a thread for each query. */
  n_sampled = 0;
  perf_events_counters_set_sample_every (counters, 5);
  g_ptr_array_unref (start_workers (50, run_sampled_tree, counters));
  g_assert_cmpuint (n_sampled, ==, 10);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/attribution/eight-threads-give-800", ALSO_UNPRIVILEGED, test_eight_threads);
  add_test ("/attribution/end-now-waits-for-no-thread", ANYWHERE, test_end_now);
  add_test ("/attribution/self-and-total", ALSO_UNPRIVILEGED, test_nesting);
  add_test ("/attribution/thread-exits-inside", ANYWHERE, test_thread_exits_inside);
  add_test ("/attribution/last-reference-ends", ANYWHERE, test_last_reference_ends);
  add_test ("/attribution/result-outlives-everything", ANYWHERE, test_result_outlives_everything);
  add_test ("/attribution/rename-and-discard", ANYWHERE, test_rename_and_discard);
  add_test ("/attribution/never-entered", ANYWHERE, test_never_entered);
  add_test ("/attribution/enter-late", ANYWHERE, test_enter_late);
  add_test ("/attribution/pauses-are-in-no-count", ALSO_UNPRIVILEGED, test_pause);
  add_test ("/attribution/child-of-resumed-query", ANYWHERE, test_child_of_resumed_query);
  add_test ("/attribution/several-lists-on-one-thread", ALSO_UNPRIVILEGED, test_two_lists);
  add_test ("/attribution/child-after-list-change", ANYWHERE, test_child_after_list_change);
  add_test ("/attribution/child-after-switching-off", ANYWHERE, test_child_after_switching_off);
  add_test ("/attribution/query-outlives-its-counters", ANYWHERE, test_query_outlives_its_counters);
  add_test ("/attribution/off-is-inert", ANYWHERE, test_off_is_inert);
  add_test ("/attribution/children-follow-sampling", ANYWHERE, test_sampling);
  return g_test_run ();
}
