/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GetStatisticsTable against GetStatistics. */

#include "pq-metric.h"
#include "pq-row-table.h"

#define PICK(rand, choices) (choices)[g_rand_int_range (rand, 0, G_N_ELEMENTS (choices))]

static guint64
draw_number (GRand *rand)
{
  return ((guint64) g_rand_int (rand) << 32 | g_rand_int (rand)) >> g_rand_int_range (rand, 0, 64);
}

static void
add_random_result (GRand *rand, PqRow *row, PqRowBudget *budget)
{
  static const char *const events[] = { "cycles",   "instructions", "task-clock",
                                        "cycles:u", "ns",           "größe" };
  static const char *const units[] = { "", "ns", "bytes" };
  static const guint8 statuses[] = { 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6 };
  g_autoptr (PqSchema) schema = pq_schema_new (G_N_ELEMENTS (events));
  guint64 values[2][G_N_ELEMENTS (events)];
  guint8 status[2][G_N_ELEMENTS (events)];
  guint8 flags[G_N_ELEMENTS (events)];
  PqResult result = { .schema = schema,
                      .total = { values[0], status[0], flags },
                      .self = { values[1], status[1], flags } };

  for (guint i = 0; i < G_N_ELEMENTS (events); i++)
    {
      if (g_rand_int_range (rand, 0, 3) > 0)
        pq_schema_append (schema, events[i], PICK (rand, units), i % 2 == 0 ? 1 : 0.25);
      flags[i] = g_rand_int_range (rand, 0, 8);
      for (guint part = 0; part < 2; part++)
        {
          values[part][i] = draw_number (rand);
          status[part][i] = PICK (rand, statuses);
        }
    }
  result.start_ns = draw_number (rand);
  result.wall_ns = draw_number (rand);
  result.sample_every = g_rand_int_range (rand, 1, 100);
  pq_row_add_result (row, &result, budget);
}

static GPtrArray *
draw_rows (GRand *rand, guint n)
{
  static const char *const texts[] = { "db", "", "cycles", "(other)", "naïve\n" };
  g_autoptr (GHashTable) paid = g_hash_table_new (NULL, NULL);
  PqRowBudget budget = { G_MAXUINT32, G_MAXSIZE, paid };
  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify) pq_row_free);

  while (rows->len < n)
    {
      PqRow *row = pq_row_new (&(PqRow){ PICK (rand, texts), PICK (rand, texts) });

      row->uid = g_rand_int (rand);
      row->overflow = g_rand_boolean (rand);
      pq_row_make_whole (row);
      for (int i = 1 << g_rand_int_range (rand, 0, 7); i > 0; i--)
        add_random_result (rand, row, &budget);
      g_ptr_array_add (rows, row);
    }
  return rows;
}

static GVariant *
make_table (GPtrArray *rows)
{
  PqTableWriter *writer = pq_table_writer_new ();
  gsize promised = 0;
  GVariant *table;

  for (guint i = 0; i < rows->len; i++)
    promised += pq_table_writer_add (writer, rows->pdata[i]);
  table = g_variant_ref_sink (pq_table_writer_end (writer));

  /* A page's limit rests on this. The rest is the keys. */
  g_assert_cmpuint (g_variant_get_size (table), <=, promised + 1024);
  return table;
}

static void
assert_events_equal (const PqRowEvent *a, const PqRowEvent *b)
{
  g_assert_true (a->name == b->name && a->unit == b->unit);
  g_assert_cmpfloat (a->scale, ==, b->scale);
  g_assert_cmpuint (a->flags, ==, b->flags);
  g_assert_cmpuint (a->missing, ==, b->missing);
  g_assert_cmpmem (&a->total, sizeof a->total, &b->total, sizeof b->total);
  g_assert_cmpmem (&a->self, sizeof a->self, &b->self, sizeof b->self);
  g_assert_cmpuint (a->n_scaled, ==, b->n_scaled);
  g_assert_cmpuint (a->n_partial, ==, b->n_partial);
}

static void
assert_rows_equal (const PqRow *a, const PqRow *b)
{
#define SAME(member) g_assert_cmpuint (a->member, ==, b->member)
  g_assert_true (pq_row_equal (a, b));
  SAME (count);
  SAME (estimated_count);
  SAME (first_ns);
  SAME (last_ns);
  SAME (wall_sum_ns);
  SAME (wall_min_ns);
  SAME (wall_max_ns);
  SAME (wall_p50_ns);
  SAME (wall_p95_ns);
  SAME (wall_p99_ns);
  SAME (is_whole);
  SAME (n_events);
  SAME (n_metrics);
  g_assert_cmpmem (a->buckets, a->n_buckets * sizeof (guint64), b->buckets,
                   b->n_buckets * sizeof (guint64));
  for (guint i = 0; i < a->n_events; i++)
    assert_events_equal (&a->events[i], &b->events[i]);
  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      PqValue left = pq_row_get_metric (a, *metric), right = pq_row_get_metric (b, *metric);

      g_assert_cmpint (left.status, ==, right.status);
      g_assert_true (pq_value_get_sort_key (left) == pq_value_get_sort_key (right));
    }
}

static void
test_rows_are_equal (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (21);

  for (guint n = 0; n < 60; n++)
    {
      g_autoptr (GPtrArray) rows = draw_rows (rand, n);
      g_autoptr (GVariant) table = make_table (rows);
      g_autoptr (GError) error = NULL;
      g_autoptr (GPtrArray) read = pq_rows_new_from_table (table, PQ_N_BOUNDS, &error);

      g_assert_no_error (error);
      g_assert_cmpuint (read->len, ==, n);
      for (guint i = 0; i < n; i++)
        {
          g_autoptr (GVariant) variant = g_variant_ref_sink (pq_row_to_variant (rows->pdata[i]));
          g_autoptr (PqRow) expected = pq_row_new_from_variant (variant, PQ_N_BOUNDS, NULL);

          assert_rows_equal (read->pdata[i], expected);
        }
    }
}

/* @value is NULL to leave the key out. */
static GPtrArray *
read_changed (GVariant *table, const char *key, GVariant *value, GError **error)
{
  g_auto (GVariantDict) dict = G_VARIANT_DICT_INIT (table);
  g_autoptr (GVariant) changed = NULL;

  g_variant_dict_remove (&dict, key);
  if (value != NULL)
    g_variant_dict_insert_value (&dict, key, value);
  changed = g_variant_ref_sink (g_variant_dict_end (&dict));
  return pq_rows_new_from_table (changed, PQ_N_BOUNDS, error);
}

static void
assert_refused (GVariant *table, const char *key, GVariant *value)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (read_changed (table, key, value, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
}

/* The column at @key, with @extra more cells, and each of them @cell if that is given. */
static GVariant *
remake_column (GVariant *table, const char *key, int extra, GVariant *cell)
{
  g_autoptr (GVariant) column = g_variant_lookup_value (table, key, NULL);
  g_autoptr (GVariant) given = cell != NULL ? g_variant_ref_sink (cell) : NULL;
  g_auto (GVariantBuilder) cells = G_VARIANT_BUILDER_INIT (g_variant_get_type (column));
  gsize n = g_variant_n_children (column);

  for (gsize i = 0; i < n + extra; i++)
    {
      g_autoptr (GVariant) own = g_variant_get_child_value (column, i % n);

      g_variant_builder_add_value (&cells, given != NULL ? given : own);
    }
  return g_variant_builder_end (&cells);
}

static void
test_malformed (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (8);
  g_autoptr (GPtrArray) rows = draw_rows (rand, 30);
  g_autoptr (GVariant) table = make_table (rows);
  g_autoptr (GString) not_text = g_string_new (NULL);
  GVariantIter iter;
  const char *key;
  GVariant *column;

  g_variant_iter_init (&iter, table);
  while (g_variant_iter_loop (&iter, "{&sv}", &key, &column))
    {
      assert_refused (table, key, NULL);
      assert_refused (table, key, g_variant_new_parsed ("[true]"));
      assert_refused (table, key, g_variant_new_uint64 (1));
      assert_refused (table, key, remake_column (table, key, -1, NULL));
      if (!g_str_equal (key, "strings"))
        assert_refused (table, key, remake_column (table, key, 1, NULL));

      /* All the others of this type are indexes or counts. */
      if (g_variant_is_of_type (column, G_VARIANT_TYPE ("au")) && !g_str_equal (key, "uid"))
        assert_refused (table, key, remake_column (table, key, 0, g_variant_new_uint32 (~0U)));
    }

  assert_refused (table, "name", remake_column (table, "name", 0, g_variant_new_byte (0)));
  assert_refused (table, "name", remake_column (table, "name", 0, g_variant_new_byte ('a')));
  for (guint i = 0; i < rows->len; i++)
    g_string_append_len (not_text, "\xff", 2);
  assert_refused (table, "name",
                  g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, not_text->str, not_text->len, 1));
  assert_refused (table, "events", remake_column (table, "events", 0, g_variant_new_uint32 (0)));
  assert_refused (table, "first-bucket",
                  remake_column (table, "first-bucket", 0, g_variant_new_uint32 (PQ_N_BOUNDS)));
}

static void
test_newer_service (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (8);
  g_autoptr (GPtrArray) rows = draw_rows (rand, 30);
  g_autoptr (GVariant) table = make_table (rows);
  GVariant *new_statuses = remake_column (table, "missing-status", 0, g_variant_new_byte (99));
  GVariant *new_metrics = remake_column (table, "metrics", 0, g_variant_new_uint32 (0));
  g_autoptr (GPtrArray) with_key = read_changed (table, "new", g_variant_new_byte (1), NULL);
  g_autoptr (GPtrArray) with_status = read_changed (table, "missing-status", new_statuses, NULL);
  g_autoptr (GPtrArray) with_metric = read_changed (table, "metrics", new_metrics, NULL);

  g_assert_cmpuint (with_key->len, ==, rows->len);
  for (guint i = 0; i < rows->len; i++)
    {
      const PqRow *row = with_status->pdata[i];

      g_assert_cmpuint (((PqRow *) with_metric->pdata[i])->n_metrics, ==, 0);
      for (guint e = 0; e < row->n_events; e++)
        g_assert_cmpuint (row->events[e].missing, ==,
                          row->events[e].total.count > 0 ? 0 : PERF_EVENT_STATUS_NOT_COUNTED);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/table/rows-equal-those-of-get-statistics", test_rows_are_equal);
  g_test_add_func ("/table/a-malformed-one-is-refused", test_malformed);
  g_test_add_func ("/table/a-newer-service-may-add-to-it", test_newer_service);
  return g_test_run ();
}
