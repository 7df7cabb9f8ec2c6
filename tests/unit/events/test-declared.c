/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Events that the application counts, and the other one that no meter reads. */

#include "count.h"
#include "expect.h"

#define N_THREADS 4
#define N_ADDS 10000

static void
declare_plain (PerfEventsCounters *counters, const char *name)
{
  g_assert_true (perf_events_counters_declare_event (counters, name, NULL, NULL, NULL));
}

static PerfEventsCounters *
start_with_rows (const char *list)
{
  PerfEventsCounters *counters = start (list);

  declare_plain (counters, "app-rows");
  return counters;
}

static PerfResult *
end_query (PerfQuery *query)
{
  perf_query_end (query);
  return perf_query_get_result (query);
}

static void
expect_rows (PerfResult *result, guint64 self, guint64 total)
{
  guint64 value;

  g_assert_cmpint (get_status (result, "app-rows"), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpuint (get_count (result, "app-rows"), ==, total);
  g_assert_true (perf_result_get_self_value (result, "app-rows", &value));
  g_assert_cmpuint (value, ==, self);
}

static void
test_names (void)
{
  g_autoptr (PerfEventList) all = perf_event_list_parse ("all,default", NULL);

  expect_list ("sqlite", "app-rows,app-vm-steps,app-fullscan-steps,app-sorts,app-autoindexes");
  expect_list ("PostgreSQL:u", "app-rows,app-shared-blocks-hit,app-shared-blocks-read,app-temp-"
                               "blocks-written,app-wal-bytes");
  expect_list ("App-Cache_Hits app-cache_hits", "app-cache_hits");
  expect_error ("app-", PERF_ERROR_SYNTAX, "cannot name");
  expect_error ("app-a\"b", PERF_ERROR_SYNTAX, "cannot name");
  expect_error ("app-rows:u", PERF_ERROR_SYNTAX, "Leave out its modifier");
  expect_error ("ap-rows", PERF_ERROR_UNKNOWN_EVENT, "Did you mean “app-rows”?");
  for (guint i = 0; i < all->n_events; i++)
    g_assert_cmpint (all->events[i]->kind, <=, PERF_EVENT_KIND_PROCFS);
}

static void
test_bad_declarations (void)
{
  g_autoptr (Counters) counters = start ("app-0");
  g_autofree char *long_text = g_strnfill (201, 'x');
  g_autofree char *long_name = g_strdup_printf ("app-%.61s", long_text);
  const char *const bad[][4] = {
    { "rows", "", "", "cannot name" },      { "app-a b", "", "", "cannot name" },
    { "app-\xff", "", "", "cannot name" },  { long_name, "", "", "64 bytes" },
    { "app-a", "a\nb", "", "The unit of" }, { "app-a", "", long_text, "200 bytes" },
    { "app-a", "", "\xff", "UTF-8" },       { "app-64", "", "", "at most 64 events" },
  };

  for (guint i = 0; i < 64; i++)
    {
      g_autofree char *name = g_strdup_printf ("app-%u", i);

      declare_plain (counters, name);
    }
  declare_plain (counters, "app-0");
  for (guint i = 0; i < G_N_ELEMENTS (bad); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_false (
          perf_events_counters_declare_event (counters, bad[i][0], bad[i][1], bad[i][2], &error));
      g_assert_nonnull (strstr (error->message, bad[i][3]));
    }
}

static void
test_declaring_works_from_the_next_query (void)
{
  g_autoptr (Counters) counters = start_with_rows ("app-sent");
  g_autoptr (PerfQuery) before = perf_query_begin (counters, "before");
  g_autoptr (PerfQuery) after = NULL;
  g_autoptr (PerfEventValue) value = NULL;
  PerfEventInfo *event;

  g_assert_true (perf_events_counters_declare_event (counters, "App-Sent", "bytes", "Sent", NULL));
  g_assert_true (perf_events_counters_declare_event (counters, "app-sent", "ns", "Other", NULL));
  g_assert_false (perf_query_wants_counts (before));
  perf_query_add_count (before, "app-sent", 1);
  value = perf_result_dup_event_value (end_query (before), "app-sent");
  g_assert_cmpint (perf_event_value_get_status (value), ==, PERF_EVENT_STATUS_UNSUPPORTED);
  g_assert_true (
      g_str_has_suffix (perf_event_value_get_reason (value), "It has declared app-rows."));

  after = perf_query_begin (counters, "after");
  g_assert_true (perf_query_wants_counts (after));
  perf_query_add_count (after, "App-Sent", 5);
  perf_query_add_count (after, "app-sen", 100);
  perf_query_add_count (after, "app-sent-more", 100);
  perf_query_add_count (after, "app-rows", 100);
  g_assert_cmpuint (get_count (end_query (after), "app-sent"), ==, 5);
  event = perf_result_get_event (perf_query_get_result (after), 0);
  g_assert_cmpstr (perf_event_info_get_unit (event), ==, "bytes");
  g_assert_cmpstr (perf_event_info_get_description (event), ==, "Sent");
  g_assert_cmpint (perf_event_info_get_kind (event), ==, PERF_EVENT_KIND_APP);
}

static void
test_nesting (void)
{
  g_autoptr (Counters) counters = start_with_rows ("user-time,app-rows");
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "parent");
  g_autoptr (PerfQuery) child = perf_query_begin (counters, "child");
  g_autoptr (PerfQuery) idle = perf_query_begin (counters, "idle");

  expect_rows (end_query (idle), 0, 0);
  perf_query_add_count (child, "app-rows", 3);
  perf_query_add_count (parent, "app-rows", 10);
  perf_query_add_count (child, "app-rows", 4);
  perf_query_end (child);
  perf_query_add_count (child, "app-rows", 100);
  expect_rows (perf_query_get_result (child), 7, 7);
  expect_rows (end_query (parent), 10, 17);
}

static void
test_child_without_the_event_makes_it_partial (void)
{
  g_autoptr (Counters) counters = start_with_rows ("app-rows");
  g_autoptr (Counters) others = start_with_rows ("user-time");
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "parent");
  g_autoptr (PerfQuery) child = perf_query_begin (others, "child");

  g_assert_false (perf_query_wants_counts (child));
  perf_query_add_count (child, "app-rows", 3);
  perf_query_end (child);
  g_assert_cmpint (get_status (end_query (parent), "app-rows"), ==, PERF_EVENT_STATUS_PARTIAL);
}

static void
test_inert_queries_take_nothing (void)
{
  g_autoptr (Counters) counters = start_with_rows ("app-rows");
  g_autoptr (PerfQuery) query = NULL;

  perf_events_counters_set_enabled (counters, FALSE);
  query = perf_query_begin (counters, "off");
  g_assert_false (perf_query_wants_counts (query));
  perf_query_add_count (query, "app-rows", 1);
  g_assert_null (end_query (query));
}

static gpointer
add_from_outside (gpointer query)
{
  for (guint i = 0; i < N_ADDS; i++)
    perf_query_add_count (query, "app-rows", 1);
  return NULL;
}

static gpointer
add_from_inside (gpointer query)
{
  perf_query_enter (query);
  add_from_outside (query);
  perf_query_leave (query);
  return NULL;
}

static void
test_threads_add_up (void)
{
  g_autoptr (Counters) counters = start_with_rows ("app-rows");
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "shared");
  GThread *threads[N_THREADS + 1];
  PerfResult *result;

  perf_query_add_count (query, "app-rows", 7);
  for (guint i = 0; i <= N_THREADS; i++)
    threads[i] = g_thread_new (NULL, i < N_THREADS ? add_from_inside : add_from_outside, query);
  for (guint i = 0; i <= N_THREADS; i++)
    g_thread_join (threads[i]);

  result = end_query (query);
  expect_rows (result, 7 + (N_THREADS + 1) * N_ADDS, 7 + (N_THREADS + 1) * N_ADDS);
  g_assert_cmpuint (perf_result_get_n_threads (result), ==, N_THREADS + 1);
  for (guint i = 0; i <= N_THREADS; i++)
    {
      guint64 value;

      g_assert_true (perf_result_get_thread_value (result, i, "app-rows", &value));
      g_assert_cmpuint (value, ==, N_ADDS + (i == 0 ? 7 : 0));
    }
}

/* Sanitizers touch memory of their own at every step. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
static void
test_adding_causes_no_fault (void)
{
  g_autoptr (Counters) counters = start_with_rows ("page-faults,app-rows");

  for (guint round = 0; round < 20; round++)
    {
      g_autoptr (PerfQuery) query = perf_query_new (counters, "shared", NULL);
      guint64 faults;

      /* This thread comes second, so it needs a new part of the breakdown. */
      g_thread_join (g_thread_new (NULL, add_from_inside, query));
      add_from_inside (query);
      g_assert_true (perf_result_get_thread_value (end_query (query), 1, "page-faults", &faults));
      g_assert_cmpuint (faults, ==, 0);
    }
}
#endif

static void
test_probe_knows_the_default_counters (void)
{
  g_autoptr (GPtrArray) values = NULL;

  declare_plain (perf_events_counters_get_default (), "app-wal-bytes");
  values = perfq_probe_events ("app-wal-bytes,app-sorts", NULL);
  g_assert_cmpint (perf_event_value_get_status (values->pdata[0]), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpstr (perf_event_info_get_unit (perf_event_value_get_event (values->pdata[0])), ==,
                   "bytes");
  g_assert_cmpint (perf_event_value_get_status (values->pdata[1]), ==,
                   PERF_EVENT_STATUS_UNSUPPORTED);
}

static void
test_duration_is_the_wall_time (void)
{
  g_autoptr (Counters) counters = start ("duration_time");
  g_autoptr (PerfQuery) parent = perf_query_new (counters, "never entered", NULL);
  g_autoptr (PerfQuery) child = perf_query_new (counters, "child", parent);
  PerfQuery *queries[] = { child, parent };

  perf_query_enter (child);
  for (guint i = 0; i < G_N_ELEMENTS (queries); i++)
    {
      PerfResult *result = end_query (queries[i]);

      g_assert_cmpint (get_status (result, "duration_time"), ==, PERF_EVENT_STATUS_COUNTED);
      g_assert_cmpuint (get_count (result, "duration-time"), ==, perf_result_get_wall_ns (result));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  hide_messages ();
  g_test_add_func ("/declared/names", test_names);
  g_test_add_func ("/declared/bad-declarations", test_bad_declarations);
  g_test_add_func ("/declared/works-from-the-next-query", test_declaring_works_from_the_next_query);
  g_test_add_func ("/declared/nesting", test_nesting);
  g_test_add_func ("/declared/child-without-the-event",
                   test_child_without_the_event_makes_it_partial);
  g_test_add_func ("/declared/inert-queries", test_inert_queries_take_nothing);
  g_test_add_func ("/declared/threads-add-up", test_threads_add_up);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  g_test_add_func ("/declared/adding-causes-no-fault", test_adding_causes_no_fault);
#endif
  g_test_add_func ("/declared/probe", test_probe_knows_the_default_counters);
  g_test_add_func ("/declared/duration", test_duration_is_the_wall_time);
  return g_test_run ();
}
