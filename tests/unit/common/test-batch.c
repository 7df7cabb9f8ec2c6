/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-batch.h"

/* Two results of two events. The first ran on two threads and its cycles are scaled;
 * the second has a label and no cycles. */
#define TABLE                                                                                      \
  "{'app': <'db'>, 'app-path': <objectpath '/a'>, 'pid': <uint32 7>, 'uid': <uint32 8>,"           \
  " 'events': <['cycles', 'instructions']>, 'units': <['', '']>, 'scales': <[1.0, 1.0]>,"          \
  " 'strings': <['first', 'second', 'key', 'value']>, 'name': <@au [0, 1]>, 'id': <@at [1, 2]>,"   \
  " 'parent-id': <@at [0, 1]>, 'start-ns': <@at [5, 6]>, 'wall-ns': <@at [50, 60]>,"               \
  " 'sample-every': <@au [1, 1]>, 'n-labels': <@au [0, 1]>, 'n-threads': <@au [2, 1]>,"            \
  " 'total': <@at [100, 200, 18446744073709551615, 40]>, 'total-status': <@ay [1, 0, 3, 0]>,"      \
  " 'self': <@at [100, 160, 18446744073709551615, 40]>, 'self-status': <@ay [1, 0, 3, 0]>,"        \
  " 'flags': <@ay [1, 0, 0, 0]>, 'total-coverage': <[0.5, 1, 0, 1]>,"                              \
  " 'self-coverage': <[0.5, 1, 0, 1]>, 'labels': <@au [2, 3]>, 'thread-id': <@ai [11, 12, 13]>,"   \
  " 'thread-values': <@at [30, 60, 70, 100]>, 'thread-status': <@ay [1, 0, 1, 0]>}"

static void
test_columns_become_results (void)
{
  g_autoptr (PqBatch) batch = pq_batch_new (g_variant_new_parsed (TABLE), NULL);
  const PqResult *first = &batch->results[0];
  const PqResult *second = &batch->results[1];
  const char *key;
  const char *value;
  double ipc;

  g_assert_cmpuint (batch->n_results, ==, 2);
  g_assert_cmpstr (second->name, ==, "second");
  g_assert_cmpint (second->thread_ids[0], ==, 13);
  pq_result_get_label (second, 0, &key, &value);
  g_assert_cmpstr (key, ==, "key");
  g_assert_cmpstr (value, ==, "value");

  g_assert_cmpfloat (pq_result_get_total (first, 0).coverage, ==, 0.5);
  g_assert_cmpuint (pq_result_get_total (first, 0).flags, ==, PERF_EVENT_FLAGS_USER_ONLY);
  g_assert_cmpuint (pq_result_get_self (first, 1).count, ==, 160);
  g_assert_cmpuint (pq_result_get_thread_value (first, 1, 0).count, ==, 70);
  g_assert_cmpuint (pq_result_get_thread_value (second, 0, 1).count, ==, 40);

  g_assert_cmpint (pq_result_get_metric (first, "ipc", &ipc), ==, PERF_EVENT_STATUS_SCALED);
  g_assert_cmpfloat (ipc, ==, 2);
  g_assert_cmpint (pq_result_get_metric (second, "ipc", &ipc), ==, PERF_EVENT_STATUS_NOT_COUNTED);
}

/* @value is NULL to leave the key out. */
static void
assert_refused (const char *key, GVariant *value)
{
  g_autoptr (GVariant) table = g_variant_ref_sink (g_variant_new_parsed (TABLE));
  g_auto (GVariantDict) changed = G_VARIANT_DICT_INIT (table);
  g_autoptr (GError) error = NULL;

  g_variant_dict_remove (&changed, key);
  if (value != NULL)
    g_variant_dict_insert_value (&changed, key, value);
  g_assert_null (pq_batch_new (g_variant_dict_end (&changed), &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
}

static void
test_misfits_are_refused (void)
{
  g_autoptr (GVariant) table = g_variant_ref_sink (g_variant_new_parsed (TABLE));
  GVariantIter columns;
  const char *key;

  g_variant_iter_init (&columns, table);
  while (g_variant_iter_next (&columns, "{&sv}", &key, NULL))
    if (!g_str_equal (key, "total-coverage"))
      {
        assert_refused (key, NULL);
        assert_refused (key, g_variant_new_boolean (TRUE));
      }

  assert_refused ("total", g_variant_new_parsed ("@at [1, 2, 3]"));
  assert_refused ("name", g_variant_new_parsed ("@au [0, 4]"));
  assert_refused ("labels", g_variant_new_parsed ("@au [2, 4]"));
  assert_refused ("n-threads", g_variant_new_parsed ("@au [4294967295, 4]"));
}

static void
test_newer_keys_are_passed_over (void)
{
  g_autoptr (GString) text = g_string_new (TABLE);
  g_autoptr (PqBatch) batch = NULL;

  for (guint i = 0; i < 60; i++)
    {
      g_autofree char *entry = g_strdup_printf ("'new-%u': <1>, ", i);

      g_string_insert (text, 1, entry);
    }
  batch = pq_batch_new (g_variant_new_parsed (text->str), NULL);
  g_assert_cmpuint (pq_result_get_thread_value (&batch->results[0], 1, 0).count, ==, 70);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/batch/columns-become-results", test_columns_become_results);
  g_test_add_func ("/batch/misfits-are-refused", test_misfits_are_refused);
  g_test_add_func ("/batch/newer-keys-are-passed-over", test_newer_keys_are_passed_over);
  return g_test_run ();
}
