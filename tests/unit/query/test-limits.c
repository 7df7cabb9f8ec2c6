/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each limit of a query, just under it and far over it. */

#include "support.h"
#include "worker.h"

static void
assert_name (PerfEventsCounters *counters, const char *given, const char *expected)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, given);

  perf_query_set_label (query, "key", given);
  perf_query_end (query);
  g_assert_cmpstr (perf_result_get_name (perf_query_get_result (query)), ==, expected);
  g_assert_cmpstr (perf_result_get_label (perf_query_get_result (query), "key"), ==,
                   given != NULL ? expected : NULL);
}

static void
test_names (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autofree char *huge = g_strnfill (10000000, 'x');
  g_autofree char *longest = g_strnfill (1024, 'x');
  g_autofree char *split = g_strconcat (longest + 2, "€", NULL);
  g_autofree char *invalid = g_strnfill (5000, '\xff');
  g_autoptr (GString) replaced = g_string_new (NULL);

  assert_name (counters, NULL, "");
  assert_name (counters, longest, longest);
  assert_name (counters, huge, longest);
  assert_name (counters, split, longest + 2);
  assert_name (counters, "caf\xe9 noir", "caf\uFFFD noir");
  for (guint i = 0; i < 1024 / 3; i++)
    g_string_append (replaced, "\uFFFD");
  assert_name (counters, invalid, replaced->str);

  /* Around the sizes at which the buffer grows. */
  for (guint length = 0; length < 200; length++)
    assert_name (counters, longest + 1024 - length, longest + 1024 - length);
}

static void
test_labels (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "labelled");
  g_auto (GStrv) keys = NULL;
  PerfResult *result;

  for (guint i = 0; i < 10000; i++)
    {
      g_autofree char *key = g_strdup_printf ("%u", i);

      g_assert_cmpint (perf_query_set_label (query, key, key), ==, i < 16);
    }
  g_assert_true (perf_query_set_label (query, "3", "replaced"));
  g_assert_true (perf_query_set_label (query, "5", NULL));
  g_assert_true (perf_query_set_label (query, "room", ""));
  perf_query_end (query);
  g_assert_false (perf_query_set_label (query, "3", "too late"));

  result = perf_query_get_result (query);
  keys = perf_result_dup_label_keys (result);
  g_assert_cmpuint (g_strv_length (keys), ==, 16);
  g_assert_cmpstr (keys[15], ==, "room");
  g_assert_cmpstr (perf_result_get_label (result, "3"), ==, "replaced");
  g_assert_cmpstr (perf_result_get_label (result, "15"), ==, "15");
  g_assert_null (perf_result_get_label (result, "5"));
  g_assert_null (perf_result_get_label (result, "16"));
}

static void
test_nesting (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  static PerfQuery *queries[2000];

  sanitizer_may_fault = SANITIZED;
  for (guint i = 0; i < G_N_ELEMENTS (queries); i++)
    {
      queries[i] = perf_query_begin (counters, "deep");
      g_assert_cmpint (perf_query_is_active (queries[i]), ==, i < 256);
      touch_pages (1);
    }
  for (guint i = G_N_ELEMENTS (queries); i-- > 0;)
    perf_query_end (queries[i]);

  /* The deepest real query takes the work of those past it. */
  assert_faults (get_self (queries[255], "page-faults"), 2000 - 255);
  assert_faults (get_total (queries[0], "page-faults"), 2000);
  g_assert_cmpuint (count_messages ("256 queries are nested"), ==, 1);
  for (guint i = 0; i < G_N_ELEMENTS (queries); i++)
    perf_query_unref (queries[i]);
}

static void
test_chain_of_parents (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (GPtrArray) chain = g_ptr_array_new_with_free_func ((GDestroyNotify) perf_query_unref);

  for (guint i = 0; i < 10000; i++)
    {
      g_ptr_array_add (chain,
                       perf_query_new (counters, "link", i > 0 ? chain->pdata[i - 1] : NULL));
      g_assert_cmpint (perf_query_is_active (chain->pdata[i]), ==, i < 256);
    }

  /* Whatever those past the limit did is missing from every total. */
  perf_query_enter (chain->pdata[0]);
  for (guint i = chain->len; i-- > 0;)
    perf_query_end (chain->pdata[i]);
  g_assert_cmpint (get_status (chain->pdata[0], "page-faults"), ==, PERF_EVENT_STATUS_PARTIAL);
}

static void
test_entering_a_full_stack (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) filler = perf_query_new (counters, "filler", NULL);
  g_autoptr (PerfQuery) late = perf_query_new (counters, "late", NULL);

  for (guint i = 0; i < 255; i++)
    perf_query_enter (filler);
  perf_query_enter (late);
  touch_pages (10);
  perf_query_leave (late);
  perf_query_enter (filler);
  for (guint i = 0; i < 10000; i++)
    perf_query_enter (late);
  g_assert_true (perf_query_get_current () == filler);
  perf_query_end (filler);
  perf_query_end (late);

  g_assert_null (perf_query_get_current ());
  assert_faults (get_total (late, "page-faults"), 10);
  g_assert_cmpint (get_status (late, "page-faults"), ==, PERF_EVENT_STATUS_PARTIAL);
}

static void
touch_one_inside (gpointer query)
{
  perf_query_enter (query);
  touch_pages (1);
  perf_query_leave (query);
}

static void
test_threads (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (PerfQuery) query = perf_query_new (counters, "crowded", NULL);
  PerfResult *result;
  guint64 rest = 0;

  for (guint i = 0; i < 400; i++)
    g_ptr_array_unref (start_workers (1, touch_one_inside, query));
  perf_query_end (query);

  result = perf_query_get_result (query);
  assert_faults (get_total (query, "page-faults"), 400);
  g_assert_cmpuint (perf_result_get_n_threads (result), ==, 256);
  g_assert_cmpint (perf_result_get_thread_id (result, 254), !=, 0);
  g_assert_cmpint (perf_result_get_thread_id (result, 255), ==, 0);
  g_assert_true (perf_result_get_thread_value (result, 255, "page-faults", &rest));
  assert_faults (rest, 400 - 255);
}

static void
count_result (PerfEventsCounters *counters, PerfResult *result, guint *n)
{
  ++*n;
}

static void
test_context_that_never_runs (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autofree char *name = g_strnfill (1000, 'x');
  guint n_emitted = 0;

  g_signal_connect (counters, "query-finished", G_CALLBACK (count_result), &n_emitted);
  perf_events_counters_attach (counters, NULL);
  for (guint i = 0; i < 100000; i++)
    perf_query_unref (perf_query_begin (counters, name));
  while (g_main_context_iteration (NULL, FALSE))
    continue;

  g_assert_cmpuint (n_emitted, >=, 16 * 1024 * 1024 / 3000);
  g_assert_cmpuint (n_emitted, <=, 16 * 1024 * 1024 / 1000);
  g_assert_cmpuint (n_emitted + perf_events_counters_get_n_dropped (counters), ==, 100000);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/limits/1024-bytes-of-name", ANYWHERE, test_names);
  add_test ("/limits/16-labels", ANYWHERE, test_labels);
  add_test ("/limits/256-nested", ANYWHERE, test_nesting);
  add_test ("/limits/256-parents", ANYWHERE, test_chain_of_parents);
  add_test ("/limits/256-entered", ANYWHERE, test_entering_a_full_stack);
  add_test ("/limits/256-threads-in-a-breakdown", ANYWHERE, test_threads);
  add_test ("/limits/16-mib-for-a-context", ANYWHERE, test_context_that_never_runs);
  return g_test_run ();
}
