/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One result of work in several processes. */

#include "support.h"

#include <gio/gio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Runs a query in a forked child. It touches @n_pages, and @n_nested more in a query of its own. */
static GBytes *
work_elsewhere (PerfEventsCounters *counters, guint n_pages, guint n_nested, guint64 *faults)
{
  guint8 buffer[8192];
  int ends[2];
  gssize size;
  pid_t child;

  g_assert_no_errno (pipe (ends));
  if ((child = fork ()) == 0)
    {
      PerfQuery *query = perf_query_new (counters, "part", NULL);
      GBytes *part;

      warm_process ();
      perf_query_enter (query);
      touch_pages (n_pages);
      if (n_nested > 0)
        run_touching (counters, n_nested);
      perf_query_end (query);
      part = perf_result_export (perf_query_get_result (query));
      perf_result_get_value (perf_query_get_result (query), "page-faults", (guint64 *) buffer);
      perf_result_get_self_value (perf_query_get_result (query), "page-faults",
                                  (guint64 *) buffer + 1);
      memcpy (buffer + 16, g_bytes_get_data (part, NULL), g_bytes_get_size (part));
      _exit (write (ends[1], buffer, 16 + g_bytes_get_size (part)) < 0);
    }

  g_assert_cmpint (waitpid (child, NULL, 0), ==, child);
  size = read (ends[0], buffer, sizeof buffer);
  g_assert_cmpint (size, >, 16);
  close (ends[0]);
  close (ends[1]);
  if (faults != NULL)
    memcpy (faults, buffer, 16);
  return g_bytes_new (buffer + 16, size - 16);
}

static void
test_sum (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults,task-clock");
  guint64 first[2], second[2], thread_sum = 0; /* each worker's total, and its self value */
  g_autoptr (GBytes) plain = work_elsewhere (counters, 100, 0, first);
  g_autoptr (GBytes) nested = work_elsewhere (counters, 200, 400, second);
  g_autoptr (PerfQuery) query = perf_query_new (counters, "whole", NULL);

  g_assert_cmpuint (first[0], >=, 100);
  g_assert_cmpuint (second[0] - second[1], >=, 400);
  g_assert_true (perf_query_import (query, plain, NULL));
  g_assert_true (perf_query_import (query, nested, NULL));
  perf_query_end (query);

  g_assert_cmpuint (get_total (query, "page-faults"), ==, first[0] + second[0]);
  g_assert_cmpuint (get_self (query, "page-faults"), ==, first[1] + second[1]);
  g_assert_cmpint (get_status (query, "page-faults"), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpuint (perf_result_get_n_threads (perf_query_get_result (query)), ==, 2);
  for (guint i = 0; i < 2; i++)
    {
      guint64 faults;

      g_assert_true (
          perf_result_get_thread_value (perf_query_get_result (query), i, "page-faults", &faults));
      thread_sum += faults;
    }
  g_assert_cmpuint (thread_sum, ==, first[1] + second[1]);
}

static void
test_sent_part (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) query = NULL;
  g_autoptr (GBytes) part = NULL;
  guint64 faults[2];

  perf_events_counters_prepare_service (counters, "parts", "unix:path=/nonexistent/bus");
  part = work_elsewhere (counters, 100, 0, faults);
  query = perf_query_new (counters, "whole", NULL);
  g_assert_true (perf_query_import (query, part, NULL));
  perf_query_end (query);
  g_assert_cmpuint (get_total (query, "page-faults"), ==, faults[0]);
  g_assert_cmpuint (get_self (query, "page-faults"), ==, 0);
}

/* perfqd has the result or not, whatever its counters have done since. */
static void
test_part_exported_later (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) sent = NULL;
  g_autoptr (PerfQuery) query = NULL;
  g_autoptr (GBytes) part = NULL;

  perf_events_counters_prepare_service (counters, "parts", "unix:path=/nonexistent/bus");
  sent = perf_query_begin (counters, "part");
  touch_pages (100);
  perf_query_end (sent);
  perf_events_counters_disconnect_service (counters);
  part = perf_result_export (perf_query_get_result (sent));

  query = perf_query_new (counters, "whole", NULL);
  g_assert_true (perf_query_import (query, part, NULL));
  perf_query_end (query);
  g_assert_cmpuint (get_total (query, "page-faults"), ==, get_total (sent, "page-faults"));
  g_assert_cmpuint (get_self (query, "page-faults"), ==, 0);
}

/* The child's copy of the leader's query has no numbers, which is not to say that it did no work.
 */
static void
test_part_across_fork (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "whole");
  g_autoptr (GBytes) part = NULL;
  guint8 buffer[8192];
  int ends[2];
  gssize size;
  pid_t child;

  g_assert_no_errno (pipe (ends));
  if ((child = fork ()) == 0)
    {
      touch_pages (100);
      perf_query_end (query);
      part = perf_result_export (perf_query_get_result (query));
      _exit (write (ends[1], g_bytes_get_data (part, NULL), g_bytes_get_size (part)) < 0);
    }
  close (ends[1]);
  g_assert_cmpint (waitpid (child, NULL, 0), ==, child);
  size = read (ends[0], buffer, sizeof buffer);
  close (ends[0]);
  g_assert_cmpint (size, >, 0);

  part = g_bytes_new (buffer, size);
  g_assert_true (perf_query_import (query, part, NULL));
  perf_query_end (query);
  g_assert_cmpint (get_status (query, "page-faults"), ==, PERF_EVENT_STATUS_PARTIAL);
}

static void
test_uncounted_part (void)
{
  g_autoptr (PerfEventsCounters) counters = perf_events_counters_new ();
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "part");

  perf_query_end (query);
  g_assert_null (perf_result_export (perf_query_get_result (query)));
}

static void
test_other_list (void)
{
  g_autoptr (PerfEventsCounters) worker = new_counters ("user-time,page-faults");
  g_autoptr (PerfEventsCounters) leader = new_counters ("page-faults,task-clock");
  g_autoptr (GBytes) part = work_elsewhere (worker, 100, 0, NULL);
  g_autoptr (PerfQuery) query = perf_query_begin (leader, "whole");

  g_assert_true (perf_query_import (query, part, NULL));
  perf_query_end (query);
  g_assert_cmpint (get_status (query, "page-faults"), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpint (get_status (query, "task-clock"), ==, PERF_EVENT_STATUS_PARTIAL);
}

static void
test_wider_parent (void)
{
  g_autoptr (PerfEventsCounters) narrow = new_counters ("page-faults");
  g_autoptr (PerfEventsCounters) wide = new_counters ("page-faults,task-clock");
  g_autoptr (GBytes) part = work_elsewhere (narrow, 100, 0, NULL);
  g_autoptr (PerfQuery) parent = perf_query_begin (wide, "parent");
  g_autoptr (PerfQuery) query = perf_query_begin (narrow, "whole");

  g_assert_true (perf_query_import (query, part, NULL));
  perf_query_end (query);
  perf_query_end (parent);
  g_assert_cmpint (get_status (parent, "page-faults"), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpint (get_status (parent, "task-clock"), ==, PERF_EVENT_STATUS_PARTIAL);
}

static void
test_missing_part (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults,duration-time");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "whole");

  g_assert_true (perf_query_import (query, NULL, NULL));
  perf_query_end (query);
  g_assert_cmpint (get_status (query, "page-faults"), ==, PERF_EVENT_STATUS_PARTIAL);
  g_assert_cmpint (get_status (query, "duration-time"), ==, PERF_EVENT_STATUS_COUNTED);
}

/* Takes @part. */
static void
assert_refused (PerfQuery *query, GBytes *part, GIOErrorEnum code)
{
  g_autoptr (GError) error = NULL;

  g_assert_false (perf_query_import (query, part, &error));
  g_assert_error (error, G_IO_ERROR, (int) code);
  g_bytes_unref (part);
}

static void
test_bad_parts (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  guint64 faults[2];
  g_autoptr (GBytes) part = work_elsewhere (counters, 100, 0, faults);
  g_autoptr (PerfQuery) query = perf_query_new (counters, "whole", NULL);
  gsize size = g_bytes_get_size (part);

  for (gsize i = 0; i < size; i++)
    {
      guint8 *damaged = g_memdup2 (g_bytes_get_data (part, NULL), size);

      damaged[i] ^= 1 << i % 8;
      assert_refused (query, g_bytes_new_take (damaged, size), G_IO_ERROR_INVALID_DATA);
      assert_refused (query, g_bytes_new_from_bytes (part, 0, i), G_IO_ERROR_INVALID_DATA);
    }
  g_assert_true (perf_query_import (query, part, NULL));
  assert_refused (query, g_bytes_ref (part), G_IO_ERROR_EXISTS);
  perf_query_end (query);
  assert_refused (query, g_bytes_ref (part), G_IO_ERROR_CLOSED);
  g_assert_cmpuint (get_total (query, "page-faults"), ==, faults[0]);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/parts/workers-add-up-like-threads", ANYWHERE, test_sum);
  add_test ("/parts/part-that-perfqd-has-is-a-child", ANYWHERE, test_sent_part);
  add_test ("/parts/part-stays-sent-after-disconnecting", ANYWHERE, test_part_exported_later);
  add_test ("/parts/part-that-spans-a-fork-is-partial", ANYWHERE, test_part_across_fork);
  add_test ("/parts/query-that-was-not-counted-has-no-part", ANYWHERE, test_uncounted_part);
  add_test ("/parts/event-that-a-part-lacks-is-partial", ANYWHERE, test_other_list);
  add_test ("/parts/event-that-only-a-parent-has-is-partial", ANYWHERE, test_wider_parent);
  add_test ("/parts/part-that-never-came-is-partial", ANYWHERE, test_missing_part);
  add_test ("/parts/bad-bytes-add-nothing", ANYWHERE, test_bad_parts);
  return g_test_run ();
}
