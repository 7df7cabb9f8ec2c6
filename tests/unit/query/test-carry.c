/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A query follows its work through GLib. */

#include "support.h"
#include <glib-unix.h>
#include <unistd.h>

typedef struct
{
  PerfQuery *query;
  guint n_pages; /* in each call */
  guint n_calls; /* still to come */
} Job;

static gboolean
do_job (gpointer data)
{
  Job *job = data;

  g_assert_true (perf_query_get_current () == job->query);
  touch_pages (job->n_pages);
  return !g_atomic_int_dec_and_test (&job->n_calls);
}

static void
wait_for (Job *job)
{
  while (g_atomic_int_get (&job->n_calls) > 0)
    g_main_context_iteration (NULL, TRUE);
  g_assert_null (perf_query_get_current ());
}

/* A thread of GLib's comes with a cold stack and heap. */
static void
assert_about (PerfQuery *query, guint n_faults)
{
  g_assert_cmpuint (get_total (query, "page-faults"), >=, n_faults);
  assert_faults (get_total (query, "page-faults") / 20, n_faults / 20);
}

static void
add_idle (Job *job)
{
  g_autoptr (GSource) source = g_idle_source_new ();

  perf_query_set_source_callback (job->query, source, do_job, job, NULL);
  g_source_attach (source, NULL);
}

static void
test_interleaved (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) first = perf_query_new (counters, "first", NULL);
  g_autoptr (PerfQuery) second = perf_query_new (counters, "second", NULL);
  Job jobs[] = { { first, 3, 10 }, { second, 7, 10 }, { NULL, 100, 10 } };

  for (guint i = 0; i < G_N_ELEMENTS (jobs); i++)
    add_idle (&jobs[i]);
  wait_for (&jobs[2]);
  perf_query_end (first);
  perf_query_end (second);
  assert_faults (get_total (first, "page-faults"), 30);
  assert_faults (get_total (second, "page-faults"), 70);
}

static void
test_source_keeps_query_open (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) parent = perf_query_new (counters, "parent", NULL);
  Job job = { perf_query_new (counters, "child", parent), 5, 2 };

  add_idle (&job);
  perf_query_unref (job.query);
  wait_for (&job);
  perf_query_end (parent);
  assert_faults (get_total (parent, "page-faults"), 10);
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer job)
{
  return do_job (job);
}

static void
test_closure (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) query = perf_query_new (counters, "watch", NULL);
  g_autoptr (GSource) source = NULL;
  Job job = { query, 20, 5 };
  int fds[2];

  g_assert_no_errno (pipe (fds));
  g_assert_cmpint (write (fds[1], "", 1), ==, 1);
  source = g_unix_fd_source_new (fds[0], G_IO_IN);
  g_source_set_closure (source, perf_query_wrap_closure (
                                    query, g_cclosure_new (G_CALLBACK (on_readable), &job, NULL)));
  g_source_attach (source, NULL);
  wait_for (&job);
  perf_query_end (query);
  assert_about (query, 100);
}

static void
work_in_task (GTask *task, gpointer source, gpointer job, GCancellable *cancellable)
{
  do_job (job);
  g_task_return_boolean (task, TRUE);
}

static void
on_task_done (GObject *source, GAsyncResult *result, gpointer data)
{
  Job *job = data;

  g_assert_true (g_task_propagate_boolean (G_TASK (result), NULL));
  do_job (job);
  perf_query_end (job->query);
  assert_about (job->query, 200);
  g_assert_cmpuint (perf_result_get_n_threads (perf_query_get_result (job->query)), ==, 2);
}

static void
test_task (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");

  for (guint i = 0; i < 20; i++)
    {
      g_autoptr (PerfQuery) query = perf_query_new (counters, "task", NULL);
      Job job = { query, 100, 2 };
      g_autoptr (GTask) task = g_task_new (NULL, NULL, perfq_async_ready,
                                           perf_query_wrap_async (query, on_task_done, &job));

      g_task_set_task_data (task, &job, NULL);
      perf_query_run_in_thread (query, task, work_in_task);
      wait_for (&job);
    }
}

static void
work_in_pool (gpointer job, gpointer user_data)
{
  g_assert_cmpstr (user_data, ==, "shared");
  do_job (job);
}

static void
test_thread_pool (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) first = perf_query_new (counters, "first", NULL);
  g_autoptr (PerfQuery) second = perf_query_new (counters, "second", NULL);
  GThreadPool *pool = perfq_thread_pool_new ("shared", 4, TRUE, NULL);
  Job jobs[] = { { first, 10, 20 }, { second, 30, 20 }, { NULL, 50, 20 } };

  for (guint i = 0; i < 60; i++)
    g_assert_true (
        perf_query_push_to_pool (jobs[i % 3].query, pool, work_in_pool, &jobs[i % 3], NULL));
  g_thread_pool_free (pool, FALSE, TRUE);
  perf_query_end (first);
  perf_query_end (second);
  assert_about (first, 200);
  assert_about (second, 600);
}

static void
touch_in_task (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  touch_pages (100);
  g_task_return_boolean (task, TRUE);
}

static void
keep_result (PerfEventsCounters *counters, PerfResult *result, PerfResult **kept)
{
  *kept = perf_result_ref (result);
}

static void
test_scope_ends_before_its_task (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  PerfResult *result = NULL;

  perf_events_counters_attach (counters, NULL);
  g_signal_connect (counters, "query-finished", G_CALLBACK (keep_result), &result);

  /* More than a thread's stack could hold. */
  for (guint i = 0; i < 300; i++)
    {
      guint64 faults = 0;

      {
        g_autoptr (GTask) task = g_task_new (NULL, NULL, NULL, NULL);
        g_autoptr (PerfQuery) query = perf_query_begin (counters, "request");

        perf_query_run_in_thread (query, task, touch_in_task);
      }
      g_assert_null (perf_query_get_current ());
      while (result == NULL)
        g_main_context_iteration (NULL, TRUE);
      g_assert_true (perf_result_get_value (result, "page-faults", &faults));
      g_assert_cmpuint (faults, >=, 100);
      g_clear_pointer (&result, perf_result_unref);
    }
}

static gboolean
borrow_and_work (gpointer job)
{
  /* As a binding does when it wraps the current query. */
  perf_query_unref (perf_query_ref (perf_query_get_current ()));
  return do_job (job);
}

static void
test_scope_ends_before_its_source (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (PerfQuery) parent = perf_query_new (counters, "parent", NULL);
  GSource *source = g_idle_source_new ();
  Job job = { perf_query_new (counters, "child", parent), 50, 2 };

  perf_query_enter (job.query);
  perf_query_set_source_callback (job.query, source, borrow_and_work, &job, NULL);
  perf_query_unref (job.query);
  touch_pages (10000);
  g_source_attach (source, NULL);
  g_source_unref (source);
  wait_for (&job);
  perf_query_end (parent);
  assert_about (parent, 100);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/carry/interleaved-on-one-main-loop", ALSO_UNPRIVILEGED, test_interleaved);
  add_test ("/carry/source-keeps-query-open", ANYWHERE, test_source_keeps_query_open);
  add_test ("/carry/scope-ends-before-its-task", ANYWHERE, test_scope_ends_before_its_task);
  add_test ("/carry/scope-ends-before-its-source", ANYWHERE, test_scope_ends_before_its_source);
  add_test ("/carry/closure", ANYWHERE, test_closure);
  add_test ("/carry/task-and-its-callback", ANYWHERE, test_task);
  add_test ("/carry/thread-pool", ANYWHERE, test_thread_pool);
  return g_test_run ();
}
