/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-statistics.h"
#include "pq-result.h"

#include <malloc.h>
#include <unistd.h>

typedef struct
{
  PerfdStatistics *statistics;

  guint64 values[PQ_MAX_EVENTS];
  guint8 status[PQ_MAX_EVENTS];
  guint8 flags[PQ_MAX_EVENTS];
  PqResult result;
} Fixture;

static void
use_events (Fixture *f, const char *list)
{
  g_auto (GStrv) names = g_strsplit (list, ",", -1);

  g_clear_pointer (&f->result.schema, pq_schema_unref);
  f->result.schema = pq_schema_new (g_strv_length (names));
  for (guint i = 0; names[i] != NULL; i++)
    pq_schema_append (f->result.schema, names[i], "", 1);
}

/* 64 events that no other @number has. */
static void
use_many_events (Fixture *f, guint number)
{
  g_autoptr (GString) list = g_string_new (NULL);

  for (guint i = 0; i < PQ_MAX_EVENTS; i++)
    g_string_append_printf (list, ",event-%u-%u", number, i);
  use_events (f, list->str + 1);
}

static void
set_up (Fixture *f, gconstpointer data)
{
  f->statistics = perfd_statistics_new ();
  f->result = (PqResult){ .app = "app", .sample_every = 1 };
  use_events (f, "cycles,instructions");
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  pq_schema_unref (f->result.schema);
  perfd_statistics_free (f->statistics);
}

static void
add (Fixture *f, const char *name)
{
  f->result.name = name;

  f->result.total = (PqValues){ f->values, f->status, f->flags };
  f->result.self = f->result.total;
  perfd_statistics_add (f->statistics, &f->result);
}

static void
add_numbered (Fixture *f, guint number)
{
  g_autofree char *name = g_strdup_printf ("q%u", number);

  add (f, name);
}

/* The one row of that application and name; or NULL. */
static GVariant *
find_row (Fixture *f, const char *app, const char *name)
{
  g_auto (GVariantDict) info = G_VARIANT_DICT_INIT (NULL);
  g_autoptr (GPatternSpec) pattern = g_pattern_spec_new (name);
  PerfdFilter filter = { .app = (char *) app, .name = pattern, .uid = PERFD_ANY };
  g_autoptr (GVariant) rows =
      g_variant_ref_sink (perfd_statistics_describe (f->statistics, &filter, &info));

  g_assert_cmpuint (g_variant_n_children (rows), <=, 1);
  return g_variant_n_children (rows) > 0 ? g_variant_get_child_value (rows, 0) : NULL;
}

static void
expect (Fixture *f, const char *app, const char *name, const char *key, const char *expected)
{
  g_autoptr (GVariant) row = find_row (f, app, name);
  g_autoptr (GVariant) value = row != NULL ? g_variant_lookup_value (row, key, NULL) : NULL;
  g_autofree char *text = value != NULL ? g_variant_print (value, FALSE) : NULL;

  g_assert_cmpstr (text, ==, expected);
}

static int
compare_times (const void *a, const void *b)
{
  return (*(const guint64 *) a > *(const guint64 *) b) -
         (*(const guint64 *) a < *(const guint64 *) b);
}

static void
test_percentiles (Fixture *f, gconstpointer data)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (5);

  for (guint trial = 0; trial < 200; trial++)
    {
      guint n = trial == 0 ? 300000 : g_rand_int_range (rand, 1, 2000);
      int low = g_rand_int_range (rand, 0, 50), span = g_rand_int_range (rand, 1, 14);
      g_autofree guint64 *times = g_new (guint64, n);
      g_autofree char *name = g_strdup_printf ("q%u", trial);
      g_autoptr (GVariant) row = NULL;

      for (guint i = 0; i < n; i++)
        {
          guint64 bits = (guint64) g_rand_int (rand) << 32 | g_rand_int (rand);

          /* The first has enough alike to widen its counters twice. */
          times[i] = trial == 0 ? 1000 + i % 3 * 900
                                : bits >> (63 - low - g_rand_int_range (rand, 0, span));
          f->result.wall_ns = times[i];
          add (f, name);
        }

      qsort (times, n, sizeof *times, compare_times);
      row = find_row (f, "app", name);
      for (const guint *percent = (const guint[]){ 50, 95, 99, 0 }; *percent != 0; percent++)
        {
          g_autofree char *key = g_strdup_printf ("wall-p%u-ns", *percent);
          guint64 exact = times[(n * *percent + 99) / 100 - 1], found;

          g_assert_true (g_variant_lookup (row, key, "t", &found));
          g_assert_cmpuint (MAX (found, exact) - MIN (found, exact), <=, exact / 50);
        }
    }
}

static void
test_extreme_ranks (Fixture *f, gconstpointer data)
{
  /* They share a bucket, whose middle lies between them. */
  f->result.wall_ns = 1000000;
  add (f, "q");
  f->result.wall_ns = 1015000;
  add (f, "q");
  expect (f, "app", "q", "wall-p50-ns", "1000000");
  expect (f, "app", "q", "wall-p95-ns", "1015000");

  f->result.wall_ns = 5;
  for (guint i = 2; i < 99; i++)
    add (f, "q");
  expect (f, "app", "q", "wall-p99-ns", "1015000");
}

static void
test_failure_is_not_zero (Fixture *f, gconstpointer data)
{
  f->values[0] = 100;
  f->values[1] = 300;
  add (f, "q");
  f->values[0] = 900;
  f->status[0] = PERF_EVENT_STATUS_SCALED;
  f->status[1] = PERF_EVENT_STATUS_NOT_COUNTED;
  add (f, "q");
  add (f, "never");

  expect (f, "app", "q", "total-count", "[2, 1]");
  expect (f, "app", "q", "total-mean", "[500.0, 300.0]");
  expect (f, "app", "q", "scaled-count", "[1, 0]");
  expect (f, "app", "q", "metrics", "{'ipc': 3.0}");
  expect (f, "app", "never", "events", "['cycles']");
  expect (f, "app", "never", "missing", "{'instructions': 'not-counted'}");
  expect (f, "app", "never", "metrics", "{}");
}

static void
test_partial_inputs (Fixture *f, gconstpointer data)
{
  f->values[0] = 100;
  f->values[1] = 300;
  add (f, "q");
  f->values[0] = 1;
  f->status[0] = PERF_EVENT_STATUS_PARTIAL;
  add (f, "q");
  add (f, "only partial");

  expect (f, "app", "q", "metrics", "{'ipc': 3.0}");
  expect (f, "app", "only partial", "metrics", "{}");
}

static void
test_list_changes (Fixture *f, gconstpointer data)
{
  f->values[0] = 1;
  f->values[1] = 10;
  f->result.sample_every = 8;
  add (f, "q");
  use_events (f, "instructions,page-faults");
  add (f, "q");
  expect (f, "app", "q", "events", "['cycles', 'instructions', 'page-faults']");
  expect (f, "app", "q", "total-sum", "[1, 11, 10]");
  expect (f, "app", "q", "estimated-count", "16");
}

static void
test_sums_saturate (Fixture *f, gconstpointer data)
{
  f->values[0] = f->result.wall_ns = G_MAXUINT64 - 1;
  add (f, "q");
  add (f, "q");
  expect (f, "app", "q", "total-sum", "[18446744073709551615, 0]");
  expect (f, "app", "q", "wall-p50-ns", "18446744073709551614");
}

static void
test_buckets (Fixture *f, gconstpointer data)
{
  for (const guint64 *ns = (const guint64[]){ 1000, 1001, 2500, 9999, G_MAXINT64, 0 }; *ns; ns++)
    {
      f->result.wall_ns = *ns;
      add (f, "q");
    }
  expect (f, "app", "q", "wall-buckets",
          "[1, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4]");
}

static void
test_rows_are_limited (Fixture *f, gconstpointer data)
{
  for (guint i = 0; i < 50000; i++)
    add_numbered (f, i);
  add (f, "q0");
  expect (f, "app", "q0", "count", "2");
  expect (f, "app", "q9999", "count", "1");
  expect (f, "app", "q10000", "count", NULL);
  expect (f, "app", "(other)", "count", "40000");

  for (guint i = 1; i < 5000; i++)
    {
      g_autofree char *app = g_strdup_printf ("app%u", i);

      f->result.app = app;
      add (f, "q");
    }
  expect (f, "app999", "(other)", "overflow", "true");
  expect (f, "(other)", "(other)", "count", "4000");

  perfd_statistics_reset (f->statistics, &(PerfdFilter){ .app = (char *) "app", .uid = PERFD_ANY });
  f->result.app = "app";
  add (f, "q10000");
  expect (f, "app", "q10000", "count", "1");
}

static void
test_rows_of_a_user_are_limited (Fixture *f, gconstpointer data)
{
  f->result.uid = geteuid () + 1;
  for (guint i = 0; i < 50000; i++)
    add_numbered (f, i);
  expect (f, "app", "q7499", "count", "1");
  expect (f, "app", "(other)", "count", "42500");

  f->result.uid++;
  add (f, "of another");
  expect (f, "app", "of another", "count", "1");

  f->result.uid--;
  perfd_statistics_reset (f->statistics, &(PerfdFilter){ .uid = f->result.uid });
  add (f, "q7500");
  expect (f, "app", "q7500", "count", "1");
}

static void
test_memory_is_limited (Fixture *f, gconstpointer data)
{
  gsize before = mallinfo2 ().uordblks;
  g_autoptr (GVariant) row = NULL;
  g_autoptr (GVariant) events = NULL;

  for (guint i = 0; i < 5000; i++)
    {
      use_many_events (f, i);
      add (f, "ever more events");
      add_numbered (f, i);
    }

  row = find_row (f, "app", "ever more events");
  events = g_variant_lookup_value (row, "events", NULL);
  g_assert_cmpuint (g_variant_n_children (events), ==, 128);
  expect (f, "app", "q4999", "count", NULL);
  g_assert_cmpuint (mallinfo2 ().uordblks, <, before + (gsize) 30 * 1024 * 1024);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

#define ADD(path, func) g_test_add ("/statistics/" path, Fixture, NULL, set_up, func, tear_down)
  ADD ("percentiles-are-within-2-percent", test_percentiles);
  ADD ("first-and-last-ranks-are-exact", test_extreme_ranks);
  ADD ("failure-is-left-out-of-means-and-ratios", test_failure_is_not_zero);
  ADD ("a-partial-input-gives-no-metric", test_partial_inputs);
  ADD ("row-follows-list-changes", test_list_changes);
  ADD ("sums-saturate", test_sums_saturate);
  ADD ("buckets-include-their-bound", test_buckets);
  ADD ("rows-are-limited", test_rows_are_limited);
  ADD ("one-user-leaves-rows-to-others", test_rows_of_a_user_are_limited);
  ADD ("memory-is-limited", test_memory_is_limited);
  return g_test_run ();
}
