/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-time.h"
#include "pq-amount.h"
#include "pq-result.h"

#define SECOND G_GINT64_CONSTANT (1000000000)

static void
test_quantities (void)
{
  static const struct
  {
    const char *text;
    const char *unit;
    long double value;
  } cases[] = {
    { "10ms", "ns", 1e7L },
    { " 10 MS\r\n", "ns", 1e7L },
    { "1.1 ms", "ns", 1100000 },
    { "5µs", "ns", 5000 },
    { "5us", "ns", 5000 },
    { ".5s", "ns", 5e8L },
    { "1h30m", "ns", 5400e9L },
    { "2 days", "ns", 172800e9L },
    { "0", "ns", 0 },
    { "100", "", 100 },
    { "1,000", "", 1000 },
    { "1_000_000", "", 1e6L },
    { "2.5M", "", 2.5e6L },
    { "1e6", "", 1e6L },
    { "18446744073709551615", "", G_MAXUINT64 },
    { "5%", "%", 5 },
    { "5", "%", 5 },
    { "512", "bytes", 512 },
    { "4 KiB", "bytes", 4096 },
    { "4k", "bytes", 4000 },
    { "1.5MB", "bytes", 1.5e6L },
    { "2 joules", "Joules", 2 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      long double value = -1;

      pq_parse_quantity (cases[i].text, cases[i].unit, &value, &error);
      g_assert_no_error (error);
      g_assert_cmpfloat (value, ==, cases[i].value);
    }
}

static void
test_doubtful_quantities (void)
{
  static const char *const cases[][2] = {
    { "10", "ns" }, { "", "ns" },    { "-1s", "ns" }, { "1 fortnight", "ns" },
    { "1,5", "" },  { "1.2.3", "" }, { "nan", "" },   { "0x10", "" },
    { "10ms", "" }, { "1 2", "" },   { "\xff", "" },  { "5%", "bytes" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      long double value;

      g_assert_false (pq_parse_quantity (cases[i][0], cases[i][1], &value, &error));
      g_assert_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE);
      g_assert_true (g_utf8_validate (error->message, -1, NULL));
    }
}

static void
test_counts_have_bounds (void)
{
  g_autofree char *huge = g_strnfill (1000000, '9');
  g_autoptr (GError) error = NULL;
  guint64 count;

  g_assert_true (pq_parse_count ("4294967295", 1, G_MAXUINT32, &count, NULL));
  g_assert_cmpuint (count, ==, G_MAXUINT32);
  g_assert_false (pq_parse_count ("4294967296", 1, G_MAXUINT32, &count, NULL));
  g_assert_false (pq_parse_count ("0", 1, G_MAXUINT32, &count, NULL));
  g_assert_false (pq_parse_count ("1.5", 1, G_MAXUINT32, &count, NULL));
  g_assert_false (pq_parse_count (huge, 1, G_MAXUINT32, &count, &error));
  g_assert_cmpuint (strlen (error->message), <, 300);
}

/* Clocks in Berlin went forward in the night before "now", so that day had 23 hours. */
static void
test_times (void)
{
  static const char *const cases[][2] = {
    { "now", "2026-03-29T10:00:00Z" },
    { "2h ago", "2026-03-29T08:00:00Z" },
    { "-90 Minutes", "2026-03-29T08:30:00Z" },
    { "1d", "2026-03-28T10:00:00Z" },
    { "today", "2026-03-28T23:00:00Z" },
    { " Yesterday ", "2026-03-27T23:00:00Z" },
    { "yesterday 9:05", "2026-03-28T08:05:00Z" },
    { "11:30", "2026-03-29T09:30:00Z" },
    { "2026-01-02", "2026-01-01T23:00:00Z" },
    { "2026-07-02 14:30:15", "2026-07-02T12:30:15Z" },
    { "2026-07-02 14:30 UTC", "2026-07-02T14:30:00Z" },
    { "2026-07-02T14:30:00-05:00", "2026-07-02T19:30:00Z" },
    { "@86400", "1970-01-02T00:00:00Z" },
    { "9000 weeks ago", "1970-01-01T00:00:00Z" },
  };
  static const char *const refused[] = { "",           "soon", "25:00", "2026-02-30",
                                         "03/04/2026", "10",   "ago" };
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier ("CET-1CEST,M3.5.0,M10.5.0/3");
  g_autoptr (GDateTime) now = g_date_time_new (zone, 2026, 3, 29, 12, 0, 0);
  gint64 ns;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GDateTime) expected = g_date_time_new_from_iso8601 (cases[i][1], NULL);
      g_autoptr (GError) error = NULL;

      ctl_parse_time (cases[i][0], now, &ns, &error);
      g_assert_no_error (error);
      g_assert_cmpint (ns, ==, g_date_time_to_unix (expected) * SECOND);
    }
  for (guint i = 0; i < G_N_ELEMENTS (refused); i++)
    g_assert_false (ctl_parse_time (refused[i], now, &ns, NULL));
}

/* Of a result of 10 ms, with 100 faults and 5 ms on the CPU. */
static gboolean
passes (const char *text)
{
  g_autoptr (PqSchema) schema = pq_schema_new (2);
  const guint64 values[] = { 100, 5000000 };
  const guint8 zeros[] = { 0, 0 };
  const PqResult result = { .wall_ns = 10000000,
                            .schema = schema,
                            .total = { values, zeros, zeros } };
  g_autoptr (GArray) conditions = g_array_new (FALSE, FALSE, sizeof (PqCondition));
  g_autoptr (GError) error = NULL;
  PqCondition condition;

  pq_schema_append (schema, "page-faults", "", 1);
  pq_schema_append (schema, "task-clock", "ns", 1);
  pq_condition_parse (&condition, text, FALSE, &error);
  g_assert_no_error (error);
  return pq_result_passes (&result, g_array_append_val (conditions, condition), FALSE);
}

static void
test_thresholds (void)
{
  static const char *const hold[] = {
    "page-faults>99",      "page-faults>=100", " Page-Faults == 100 ",
    "faults<=100",         "faults<101",       "faults!=5",
    "faults<>5",           "wall=10ms",        "task-clock>4.9ms",
    "cpu-utilization=50%",
  };
  /* An event without a number is not a zero. */
  static const char *const fail[] = { "page-faults>100", "faults<100", "faults!=100", "wall<10ms",
                                      "cycles<1",        "cycles!=1",  "ipc<1" };
  static const char *const refused[] = { "",          "faults", ">5",      "faults>",
                                         "faults=>5", "wall>5", "p95>1ms", "nonsense>1" };
  PqCondition condition;

  for (guint i = 0; i < G_N_ELEMENTS (hold); i++)
    g_assert_true (passes (hold[i]));
  for (guint i = 0; i < G_N_ELEMENTS (fail); i++)
    g_assert_false (passes (fail[i]));
  for (guint i = 0; i < G_N_ELEMENTS (refused); i++)
    g_assert_false (pq_condition_parse (&condition, refused[i], FALSE, NULL));
}

static void
test_columns (void)
{
  static const char *const names[] = { "p50", "page-faults", "ipc", "context-switches" };
  g_autoptr (GArray) fields =
      pq_fields_parse_list ("Median, faults,,IPC,page-faults, cs,", TRUE, NULL);

  g_assert_cmpuint (fields->len, ==, G_N_ELEMENTS (names));
  for (guint i = 0; i < fields->len; i++)
    g_assert_cmpstr (g_array_index (fields, PqField, i).name, ==, names[i]);
}

static void
test_random_text (void)
{
  static const char *const pieces[] = { "1", "0",    ".", ",",   "e", "99",         "ms",
                                        " ", "-",    ":", "ago", "@", "2026-03-01", "t",
                                        "z", "wall", ">", "=",   "/", "\xff",       "µ" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();

  for (guint round = 0; round < 1000; round++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (GError) time_error = NULL;
      g_autoptr (GError) condition_error = NULL;
      PqCondition condition;
      gint64 ns = -1;

      for (int n = g_rand_int_range (random, 0, 6); n > 0; n--)
        g_string_append (text, pieces[g_rand_int_range (random, 0, G_N_ELEMENTS (pieces))]);

      g_assert_true (ctl_parse_time (text->str, now, &ns, &time_error) ? ns >= 0
                                                                       : time_error != NULL);
      g_assert_true (pq_condition_parse (&condition, text->str, TRUE, &condition_error)
                         ? condition.limit >= 0
                         : condition_error != NULL);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/parse/quantities-as-people-type-them", test_quantities);
  g_test_add_func ("/parse/doubtful-quantities-are-refused", test_doubtful_quantities);
  g_test_add_func ("/parse/counts-have-bounds", test_counts_have_bounds);
  g_test_add_func ("/parse/times-follow-the-zone", test_times);
  g_test_add_func ("/parse/thresholds-are-exact", test_thresholds);
  g_test_add_func ("/parse/columns-take-any-spelling-once", test_columns);
  g_test_add_func ("/parse/random-text-is-read-or-refused", test_random_text);
  return g_test_run ();
}
