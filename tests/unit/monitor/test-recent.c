/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"
#include "monitor-breakdown.h"

static void
assert_family (MonitorRecord *record, const char *expected)
{
  guint n_left_out;
  g_autoptr (GArray) family = monitor_list_family (record, &n_left_out);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < family->len; i++)
    {
      const MonitorRelative *relative = &g_array_index (family, MonitorRelative, i);

      g_string_append_printf (text, "%u%s ", relative->depth, relative->record->result->name);
    }
  g_string_append_printf (text, "+%u", n_left_out);
  g_assert_cmpstr (text->str, ==, expected);
}

static void
test_children_come_before_or_after (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  MonitorRecord *root;

  ADD (store, "early", .id = 2, .parent_id = 1);
  ADD (store, "stranger", .id = 3, .parent_id = 1, .pid = 2);
  ADD (store, "root", .id = 1);
  root = get_latest (store);
  ADD (store, "late", .id = 3, .parent_id = 1);
  ADD (store, "grandchild", .id = 4, .parent_id = 2);
  assert_family (root, "0root 1early 2grandchild 1late +0");
}

static void
test_ids_may_form_a_loop (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  ADD (store, "a", .id = 1, .parent_id = 2);
  ADD (store, "b", .id = 2, .parent_id = 1);
  assert_family (get_latest (store), "0b 1a +1");
}

static void
test_children_are_bounded_and_counted (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  g_autoptr (GArray) family = NULL;
  guint n_fitting;
  guint n_left_out;

  add_query (store, (Query){ .parent_id = 1 }, 5000);
  n_fitting = MONITOR_MAX_DESCENDANTS_SIZE / get_latest (store)->size;
  ADD (store, .id = 1);
  family = monitor_list_family (get_latest (store), &n_left_out);
  g_assert_cmpuint (family->len, ==, 1 + n_fitting);
  g_assert_cmpuint (n_left_out, ==, 5000 - n_fitting);
}

static void
test_length_is_bounded (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();

  ADD (store, "oldest", .parent_id = 1);
  add_query (store, (Query){ NULL }, MONITOR_RECENT_MAX_RECORDS - 1);
  g_assert_cmpstr (monitor_recent_get (store->recent, 0)->result->name, ==, "oldest");

  add_query (store, (Query){ NULL }, 2 * MONITOR_RECENT_MAX_RECORDS);
  ADD (store, "parent", .id = 1);
  g_assert_cmpuint (monitor_recent_get_length (store->recent), ==, MONITOR_RECENT_MAX_RECORDS);
  assert_family (get_latest (store), "0parent +0");
}

static void
test_size_is_bounded (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  g_autofree char *name = g_strnfill (100000, 'x');

  add_query (store, (Query){ name }, 1000);
  g_assert_cmpuint (monitor_recent_get_length (store->recent), ==,
                    MONITOR_RECENT_MAX_BYTES / get_latest (store)->size);
}

static void
test_records_keep_threads_and_labels (void)
{
  g_autoptr (MonitorStore) store = monitor_store_new ();
  const MonitorMetric *faults = get_event (store, "page-faults");
  const MonitorRecord *record;

  ADD (store, "two\nlines", .label = "\x1b[31m", .total = 10, .in_children = 4, .n_threads = 3);
  record = get_latest (store);
  g_assert_cmpstr (record->result->name, ==, "two\nlines");
  g_assert_cmpstr (record->result->labels[0].value, ==, "\x1b[31m");
  g_assert_cmpfloat (monitor_record_get (record, &record->result->self, faults).number, ==, 6);
  g_assert_cmpfloat (monitor_record_get (record, &record->result->threads[2].values, faults).number,
                     ==, 3);
  g_assert_false (monitor_record_has (record, get_event (store, "cycles")));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/recent/children-come-before-or-after", test_children_come_before_or_after);
  g_test_add_func ("/recent/ids-may-form-a-loop", test_ids_may_form_a_loop);
  g_test_add_func ("/recent/children-are-bounded-and-counted",
                   test_children_are_bounded_and_counted);
  g_test_add_func ("/recent/length-is-bounded", test_length_is_bounded);
  g_test_add_func ("/recent/size-is-bounded", test_size_is_bounded);
  g_test_add_func ("/recent/records-keep-threads-and-labels", test_records_keep_threads_and_labels);
  return g_test_run ();
}
