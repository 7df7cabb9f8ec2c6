/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-exposition.h"

#define N_APPS 5
#define N_NAMES 20

/* Each result takes 1 µs and has 3 faults. */
static PqRow *
add_row (PqStatistics *statistics, const char *app, const char *name, guint64 count)
{
  PqRow *row = pq_row_new (&(PqRow){ app, name });

  row->count = row->estimated_count = count;
  row->wall_sum_ns = count * 1000;
  row->buckets = g_memdup2 (&count, sizeof count);
  row->n_buckets = 1;
  pq_row_add_event (row, &(PqRowEvent){ "page-faults", "", 1, .self = { count, count * 3 } });
  pq_statistics_add (statistics, row);
  return row;
}

static PqStatistics *
make_statistics (guint64 since_ns)
{
  PqStatistics *statistics = pq_statistics_new ();

  statistics->since_ns = since_ns;
  g_array_append_vals (statistics->bounds_ns, &(guint64){ 2500 }, 1);
  return statistics;
}

/* Takes @statistics. Gives each series' value as text, by its name and labels. */
static GHashTable *
scrape (CtlSeries *series, PqStatistics *statistics)
{
  GHashTable *samples = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) text = g_string_new (NULL);
  g_auto (GStrv) lines = NULL;

  ctl_series_update (series, statistics);
  ctl_exposition_add_queries (text, series);
  lines = g_strsplit (text->str, "\n", -1);
  for (guint i = 0; lines[i] != NULL; i++)
    if (g_str_has_prefix (lines[i], "perfq_quer"))
      {
        char *key = g_strdup (lines[i]);
        char *space = strrchr (key, ' ');

        *space = '\0';
        g_assert_true (g_hash_table_insert (samples, key, space + 1));
      }
  return samples;
}

static void
assert_sample (GHashTable *samples, const char *name, const char *label, const char *value)
{
  g_autofree char *key = g_strdup_printf ("perfq_query_%s{app=\"db\",query=\"q\",%s}", name, label);

  g_assert_cmpstr (g_hash_table_lookup (samples, key), ==, value);
}

static void
test_units (void)
{
  static const PqRowEvent events[] = {
    { "cycles", "", 1, .self = { 1, G_MAXUINT64 }, .n_scaled = 1 },
    { "task-clock", "ns", 1, .self = { 2, 12000000050 } },
    { "read-bytes", "bytes", 1, .self = { 2, 4096 } },
    { "lines", "bytes", 64, .self = { 2, 10 } },
    { "energy", "Joules", 1, PERF_EVENT_FLAGS_MACHINE_WIDE, .self = { 2, 10 } },
    { "instructions", "", 1, .total = { 2, 10 } },
  };
  g_autoptr (CtlSeries) series = ctl_series_new (1000);
  g_autoptr (GHashTable) samples = NULL;
  PqStatistics *statistics = make_statistics (0);
  PqRow *row = add_row (statistics, "db", "q", 2);

  for (guint i = 0; i < G_N_ELEMENTS (events); i++)
    pq_row_add_event (row, &events[i]);
  samples = scrape (series, statistics);

  assert_sample (samples, "duration_seconds_bucket", "le=\"0.0000025\"", "2");
  assert_sample (samples, "events_total", "event=\"cycles\"", "18446744073709551615");
  assert_sample (samples, "event_results_total", "event=\"cycles\"", "1");
  assert_sample (samples, "event_inexact_results_total", "event=\"cycles\"", "1");
  assert_sample (samples, "event_seconds_total", "event=\"task-clock\"", "12.00000005");
  assert_sample (samples, "event_bytes_total", "event=\"read-bytes\"", "4096");
  assert_sample (samples, "event_bytes_total", "event=\"lines\"", "640");
  assert_sample (samples, "events_total", "event=\"energy\"", NULL);
  assert_sample (samples, "events_total", "event=\"instructions\"", NULL);
}

static void
test_users_share_a_series (void)
{
  g_autoptr (CtlSeries) series = ctl_series_new (1000);
  g_autoptr (GHashTable) samples = NULL;
  PqStatistics *statistics = make_statistics (0);

  add_row (statistics, "db", "q", 2)->uid = 1000;
  add_row (statistics, "db", "q", 5);
  samples = scrape (series, statistics);
  assert_sample (samples, "events_total", "event=\"page-faults\"", "21");
}

static void
test_withheld_rows (void)
{
  g_autoptr (CtlSeries) series = ctl_series_new (1000);
  g_autoptr (GHashTable) samples = NULL;

  /* polkit withholds the row from the second scrape, and so the third cannot know its gain. */
  for (guint64 round = 1; round <= 4; round++)
    {
      PqStatistics *statistics = make_statistics (0);

      statistics->now_ns = round;
      statistics->own_only = round == 2;
      if (!statistics->own_only)
        add_row (statistics, "db", "q", 100 + round);
      g_clear_pointer (&samples, g_hash_table_unref);
      samples = scrape (series, statistics);
    }
  assert_sample (samples, "event_results_total", "event=\"page-faults\"", "102");
}

static void
test_real_other (void)
{
  g_autoptr (CtlSeries) series = ctl_series_new (1000);

  for (guint64 round = 0; round < 3; round++)
    {
      PqStatistics *statistics = make_statistics (0);
      g_autoptr (GHashTable) samples = NULL;
      PqRow *overflow = pq_row_new (&(PqRow){ "db", "(other)", .overflow = TRUE });

      overflow->count = overflow->estimated_count = 100 * round;
      overflow->buckets = g_memdup2 (&overflow->count, sizeof (guint64));
      overflow->n_buckets = 1;
      add_row (statistics, "db", "(other)", 2 * round);
      add_row (statistics, "db", "\\(other)", 3 * round);
      pq_statistics_add (statistics, overflow);
      samples = scrape (series, statistics);
      if (round < 2)
        continue;

      g_assert_cmpstr (
          g_hash_table_lookup (samples, "perfq_queries_total{app=\"db\",query=\"(other)\"}"), ==,
          "200");
      g_assert_cmpstr (
          g_hash_table_lookup (samples, "perfq_queries_total{app=\"db\",query=\"\\\\(other)\"}"),
          ==, "4");
      g_assert_cmpstr (g_hash_table_lookup (
                           samples, "perfq_queries_total{app=\"db\",query=\"\\\\\\\\(other)\"}"),
                       ==, "6");
    }
}

static PqStatistics *
make_snapshot (guint64 counts[N_APPS][N_NAMES], guint64 since_ns)
{
  PqStatistics *statistics = make_statistics (since_ns);

  for (int a = 0; a < N_APPS; a++)
    for (int n = 0; n < N_NAMES; n++)
      if (counts[a][n] > 0)
        add_row (statistics, (char[]){ (char) ('a' + a), '\0' }, (char[]){ (char) ('a' + n), '\0' },
                 counts[a][n]);
  return statistics;
}

/* The increase in faults that Prometheus would see. No series may fall. */
static double
count_increase (GHashTable *now, GHashTable *before)
{
  GHashTableIter samples;
  gpointer key;
  gpointer value;
  double sum = 0;

  g_hash_table_iter_init (&samples, now);
  while (g_hash_table_iter_next (&samples, &key, &value))
    {
      const char *earlier = before != NULL ? g_hash_table_lookup (before, key) : NULL;
      double increase =
          g_ascii_strtod (value, NULL) - (earlier != NULL ? g_ascii_strtod (earlier, NULL) : 0);

      g_assert_cmpfloat (increase, >=, 0);
      if (g_str_has_prefix (key, "perfq_query_events_total"))
        sum += increase;
    }
  return sum;
}

static void
test_cap (gconstpointer data)
{
  /* The last resort stands outside the cap: a bucket, four more, and two for the event. */
  const guint cap = GPOINTER_TO_UINT (data);
  const guint last_resort = 7;
  g_autoptr (CtlSeries) series = ctl_series_new (cap);
  g_autoptr (GRand) random = g_rand_new_with_seed (cap);
  g_autoptr (GHashTable) before = NULL;
  guint64 counts[N_APPS][N_NAMES] = { 0 };
  guint64 since_ns = 0;

  for (guint round = 0; round < 100; round++)
    {
      int n_results = g_rand_int_range (random, 0, 30);
      GHashTable *now;

      /* perfqd restarts. */
      if (g_rand_int_range (random, 0, 10) == 0)
        {
          memset (counts, 0, sizeof counts);
          since_ns++;
        }
      for (int i = 0; i < n_results; i++)
        counts[g_rand_int_range (random, 0, N_APPS)][g_rand_int_range (random, 0, N_NAMES)]++;

      now = scrape (series, make_snapshot (counts, since_ns));
      g_assert_cmpuint (g_hash_table_size (now), <=, cap + last_resort);
      g_assert_cmpfloat (count_increase (now, before), ==, n_results * 3);
      g_clear_pointer (&before, g_hash_table_unref);
      before = now;
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/series/events-are-in-base-units", test_units);
  g_test_add_func ("/series/users-share-a-series", test_users_share_a_series);
  g_test_add_func ("/series/a-query-named-other-is-not-the-overflow", test_real_other);
  g_test_add_func ("/series/a-withheld-row-does-not-count-twice", test_withheld_rows);
  g_test_add_data_func ("/series/counters-rise-and-lose-nothing/no-room", GUINT_TO_POINTER (0),
                        test_cap);
  g_test_add_data_func ("/series/counters-rise-and-lose-nothing/some-room", GUINT_TO_POINTER (200),
                        test_cap);
  g_test_add_data_func ("/series/counters-rise-and-lose-nothing/ample-room",
                        GUINT_TO_POINTER (20000), test_cap);
  return g_test_run ();
}
