/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-batch.h"
#include "pq-metric.h"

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

  g_assert_cmpuint (batch->n_results, ==, 2);
  g_assert_cmpstr (second->name, ==, "second");
  g_assert_cmpuint (second->pid, ==, 7);
  g_assert_cmpint (second->threads[0].thread_id, ==, 13);
  g_assert_cmpstr (second->labels[0].key, ==, "key");
  g_assert_cmpstr (second->labels[0].value, ==, "value");

  g_assert_cmpfloat (first->total.coverage[0], ==, 0.5);
  g_assert_cmpuint (first->total.flags[0], ==, PERF_EVENT_FLAGS_USER_ONLY);
  g_assert_cmpuint (first->self.values[1], ==, 160);
  g_assert_cmpuint (first->threads[1].values.values[0], ==, 70);
  g_assert_cmpuint (second->threads[0].values.values[1], ==, 40);

  g_assert_cmpint (pq_result_get_metric (first, "ipc").status, ==, PERF_EVENT_STATUS_SCALED);
  g_assert_cmpfloat (pq_result_get_metric (first, "ipc").number, ==, 2);
  g_assert_cmpint (pq_result_get_metric (second, "ipc").status, ==, PERF_EVENT_STATUS_NOT_COUNTED);
}

static void
test_partial_input (void)
{
  g_autoptr (PqBatch) batch = pq_batch_new (g_variant_new_parsed (TABLE), NULL);
  const guint8 status[] = { PERF_EVENT_STATUS_PARTIAL, PERF_EVENT_STATUS_COUNTED };
  PqResult result = batch->results[0];
  g_autoptr (GVariant) signal = NULL;
  g_autofree char *text = NULL;

  result.total.status = status;
  signal = g_variant_ref_sink (pq_result_to_variant (&result));
  text = g_variant_print (signal, FALSE);
  g_assert_cmpint (pq_result_get_metric (&result, "ipc").status, ==, PERF_EVENT_STATUS_NOT_COUNTED);
  g_assert_null (strstr (text, "ipc"));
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
  g_assert_cmpuint (batch->results[0].threads[1].values.values[0], ==, 70);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/batch/columns-become-results", test_columns_become_results);
  g_test_add_func ("/batch/a-partial-input-gives-no-metric", test_partial_input);
  g_test_add_func ("/batch/misfits-are-refused", test_misfits_are_refused);
  g_test_add_func ("/batch/newer-keys-are-passed-over", test_newer_keys_are_passed_over);
  return g_test_run ();
}
