/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <glib/gstdio.h>
#include <sqlite3.h>

#include "perfd-log-totals.h"
#include "pq-result.h"

#define MINUTE_NS (G_GUINT64_CONSTANT (60) * 1000 * 1000 * 1000)
#define SOME_MINUTE_NS (29000000 * MINUTE_NS)
#define SMALLEST_CAP 1000000
#define LONGEST_TEXT 1024

typedef struct
{
  char *folder;
  char *path;
  PerfdLog *log;
  PerfdLogQuota quota;
  guint64 max_bytes;
  guint64 value; /* of each event */
  const char *app;
  guint32 uid;
  PerfdLogState state; /* its error is NULL */
  guint64 n_added;
  GRand *chance;
} Fixture;

static void
on_changed (const PerfdLogState *state, gpointer user_data)
{
  Fixture *self = user_data;

  g_assert_cmpstr (state->error, ==, "");
  self->state = (PerfdLogState){ state->written, state->rate_limited, state->failed };
}

static void
set_up (Fixture *self, gconstpointer seed)
{
  self->folder = g_dir_make_tmp ("perfq-log-XXXXXX", NULL);
  self->path = g_build_filename (self->folder, "log.db", NULL);
  self->log = perfd_log_new (self->path, SMALLEST_CAP, 0, on_changed, self);
  self->max_bytes = SMALLEST_CAP;
  self->value = 1;
  self->app = "shop";
  self->chance = g_rand_new_with_seed (GPOINTER_TO_UINT (seed));
}

static void
tear_down (Fixture *self, gconstpointer seed)
{
  perfd_log_free (self->log);
  while (g_main_context_iteration (NULL, FALSE))
    continue;
  g_assert_no_errno (g_unlink (self->path));
  g_assert_no_errno (g_rmdir (self->folder));
  g_free (self->path);
  g_free (self->folder);
  g_rand_free (self->chance);
}

static gint64
select_number (Fixture *self, const char *sql)
{
  sqlite3 *db;
  sqlite3_stmt *statement;
  gint64 number;

  g_assert_cmpint (sqlite3_open_v2 (self->path, &db, SQLITE_OPEN_READONLY, NULL), ==, SQLITE_OK);
  sqlite3_busy_timeout (db, 30000);
  g_assert_cmpint (sqlite3_prepare_v2 (db, sql, -1, &statement, NULL), ==, SQLITE_OK);
  g_assert_cmpint (sqlite3_step (statement), ==, SQLITE_ROW);
  number = sqlite3_column_int64 (statement, 0);
  sqlite3_finalize (statement);
  sqlite3_close (db);
  return number;
}

static void
assert_within_cap (Fixture *self)
{
  static const char *const suffixes[] = { "", "-wal", "-shm" };
  goffset size = 0;

  for (guint i = 0; i < G_N_ELEMENTS (suffixes); i++)
    {
      g_autofree char *path = g_strconcat (self->path, suffixes[i], NULL);
      GStatBuf info;

      if (g_stat (path, &info) == 0)
        size += info.st_size;
    }
  g_assert_cmpint (size, <=, self->max_bytes);
}

/* The cap has to hold at every moment, so this looks as often as it can. */
static void
wait_for_writer (Fixture *self)
{
  gint64 deadline = g_get_monotonic_time () + G_TIME_SPAN_MINUTE;

  perfd_log_flush (self->log, TRUE, NULL, NULL);
  while (self->state.written + self->state.failed < self->n_added)
    {
      g_assert_cmpint (g_get_monotonic_time (), <, deadline);
      assert_within_cap (self);
      if (!g_main_context_iteration (NULL, FALSE))
        g_usleep (200);
    }
  assert_within_cap (self);
  g_assert_cmpuint (self->state.failed, ==, 0);
}

static PqSchema *
make_schema (guint n_events, guint variety)
{
  PqSchema *schema = pq_schema_new (n_events);

  for (guint i = 0; i < n_events; i++)
    {
      g_autofree char *name = g_strdup_printf ("event-%u", i + variety);

      pq_schema_append (schema, name, "", 1);
    }
  return schema;
}

/* Each label has @text as its value. */
static void
add_result (Fixture *self, PqSchema *schema, const char *text, guint n_labels, guint minute)
{
  static const char *const keys[] = { "0", "1", "2", "3", "4", "5", "6", "7",
                                      "8", "9", "a", "b", "c", "d", "e", "f" };
  static const guint8 zeros[PQ_MAX_EVENTS];
  guint64 counts[PQ_MAX_EVENTS];
  PqLabel labels[G_N_ELEMENTS (keys)];
  const PqValues values = { counts, zeros, zeros };

  for (guint i = 0; i < schema->n_events; i++)
    counts[i] = self->value;
  for (guint i = 0; i < n_labels; i++)
    labels[i] = (PqLabel){ keys[i], text };

  perfd_log_add (self->log, &self->quota,
                 &(PqResult){
                     .app = self->app,
                     .uid = self->uid,
                     .schema = schema,
                     .name = text,
                     .id = ++self->n_added,
                     .start_ns = SOME_MINUTE_NS + minute * MINUTE_NS,
                     .wall_ns = 1,
                     .sample_every = 1,
                     .total = values,
                     .self = values,
                     .n_labels = n_labels,
                     .labels = labels,
                 });
}

static void
assert_rows_are_the_latest (Fixture *self)
{
  g_assert_cmpint (select_number (self, "SELECT max(id) FROM query_log"), ==, self->n_added);
  g_assert_cmpint (select_number (self, "SELECT max(id) - min(id) + 1 - count(*) FROM query_log"),
                   ==, 0);
  g_assert_cmpint (select_number (self, "SELECT count(*) FROM query_log WHERE id != query_id OR "
                                        "status IS NULL OR NOT json_valid(labels)"),
                   ==, 0);
}

#define ALL_TOTALS                                                                                 \
  "(SELECT minute_ns + 1 AS until_ns, name, count FROM query_totals UNION ALL "                    \
  "SELECT until_ns, name, count FROM merged_query_totals)"

#define PER_MINUTE 12
#define N_MINUTES 240

/* Names, labels and event lists of any size, until the totals too have to make room. */
static void
test_cap_holds (Fixture *self, gconstpointer seed)
{
  gint64 start_ns;

  for (guint minute = 0; minute < N_MINUTES; minute++)
    {
      g_autoptr (PqSchema) schema =
          make_schema (g_rand_int_range (self->chance, 1, PQ_MAX_EVENTS + 1),
                       g_rand_int_range (self->chance, 0, 50));

      for (guint i = 0; i < PER_MINUTE; i++)
        {
          g_autofree char *text = g_strnfill (
              g_rand_int_range (self->chance, 0, 1 << g_rand_int_range (self->chance, 1, 11)),
              "a\"\n"[g_rand_int_range (self->chance, 0, 3)]);

          add_result (self, schema, text, g_rand_int_range (self->chance, 0, 8) == 0 ? 16 : 0,
                      minute);
        }
      wait_for_writer (self);
    }

  assert_rows_are_the_latest (self);
  g_assert_cmpint (
      select_number (self, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"), ==, 1);
  g_assert_cmpint (select_number (self, "SELECT min(minute_ns) FROM query_totals"), >,
                   SOME_MINUTE_NS);

  /* The totals have every result since their start, which is no later than that of the rows. */
  start_ns =
      MAX (select_number (self, "SELECT totals_since_ns FROM log_info"), (gint64) SOME_MINUTE_NS);
  g_assert_cmpint (select_number (self, "SELECT sum(count) FROM " ALL_TOTALS), ==,
                   PER_MINUTE * (N_MINUTES - (start_ns - SOME_MINUTE_NS) / MINUTE_NS));
  g_assert_cmpint (start_ns, <=, select_number (self, "SELECT min(start_ns) FROM query_log"));
}

/* A name for each result, and more days than fit. Nothing of a removed day may stay behind. */
static void
test_passing_names (Fixture *self, gconstpointer seed)
{
  g_autoptr (PqSchema) schema = make_schema (4, 0);
  gint64 start_ns;

  for (guint i = 0; i < 24 * 20 * 10; i++)
    {
      g_autofree char *name = g_strdup_printf ("SELECT %u", i);

      add_result (self, schema, name, 0, i / 10 * 60);
      if (i % 240 == 239)
        wait_for_writer (self);
    }

  start_ns = select_number (self, "SELECT totals_since_ns FROM log_info");
  g_assert_cmpint (start_ns, >, SOME_MINUTE_NS);
  g_assert_cmpint (select_number (self, "SELECT sum(count) FROM " ALL_TOTALS), ==,
                   10 *
                       (24 * 20 - (start_ns - SOME_MINUTE_NS + 59 * MINUTE_NS) / (60 * MINUTE_NS)));
  g_assert_cmpint (
      select_number (self, "SELECT sum(count) FROM merged_query_totals WHERE overflow"), >, 0);
  g_assert_cmpint (select_number (self, "SELECT count(*) FROM names"), ==,
                   select_number (self, "SELECT count(DISTINCT name) FROM merged_query_totals"));
  g_assert_cmpint (select_number (self, "SELECT count(*) FROM span_events"), ==,
                   4 * select_number (self, "SELECT count(*) FROM merged_query_totals"));
}

/* As JSON each of these rows takes a tenth of the cap. */
static void
test_largest_rows (Fixture *self, gconstpointer seed)
{
  g_autoptr (PqSchema) schema = make_schema (PQ_MAX_EVENTS, 0);
  g_autofree char *text = g_strnfill (LONGEST_TEXT, '\1');

  for (guint i = 0; i < 60; i++)
    add_result (self, schema, text, 16, 0);
  wait_for_writer (self);

  assert_rows_are_the_latest (self);
  g_assert_cmpint (select_number (self, "SELECT min(length(labels->>'f')) FROM query_log"), ==,
                   LONGEST_TEXT);
  g_assert_cmpint (select_number (self, "SELECT sum(sum) FROM event_totals"), ==,
                   60 * PQ_MAX_EVENTS);
}

static void
test_users (Fixture *self, gconstpointer seed)
{
  g_autoptr (PqSchema) schema = make_schema (1, 0);

  for (guint i = 0; i < 5; i++)
    {
      self->uid = 1000 + i % 2;
      add_result (self, schema, "checkout", 0, 0);
    }
  wait_for_writer (self);

  g_assert_cmpint (select_number (self, "SELECT count FROM query_totals WHERE uid = 1000"), ==, 3);
  g_assert_cmpint (select_number (self, "SELECT sum FROM event_totals WHERE uid = 1001"), ==, 2);
}

/* Each process has its own copy of the event list. Together they have more totals than fit. */
static void
test_many_processes (Fixture *self, gconstpointer seed)
{
  PerfdLogQuota quotas[50] = { 0 };
  PerfdLogTotals *totals = perfd_log_totals_new (1);
  g_autoptr (GPtrArray) merged = NULL;
  static const guint8 zeros[PQ_MAX_EVENTS];
  static const guint64 counts[PQ_MAX_EVENTS];

  for (guint i = 0; i < G_N_ELEMENTS (quotas); i++)
    {
      g_autoptr (PqSchema) schema = make_schema (7, 0);
      const PqValues values = { counts, zeros, zeros };

      for (guint n = 0; n < 200; n++)
        {
          g_autofree char *name = g_strdup_printf ("query-%u", n);
          const PqResult result = { .app = self->app,
                                    .uid = self->uid,
                                    .schema = schema,
                                    .name = name,
                                    .total = values,
                                    .self = values };

          g_assert_nonnull (perfd_log_totals_add (totals, &quotas[i], &result));
        }
    }

  merged = perfd_log_totals_free_to_array (totals);
  g_assert_cmpuint (merged->len, ==, 200);
  for (guint i = 0; i < merged->len; i++)
    g_assert_cmpuint (((PerfdLogTotal *) merged->pdata[i])->row.events[6].total.count, ==, 50);
}

static void
test_many_applications (Fixture *self, gconstpointer seed)
{
  g_autoptr (PqSchema) schema = make_schema (7, 0);

  for (guint i = 0; i < 20000; i++)
    {
      g_autofree char *app = g_strdup_printf ("app-%u", i);

      self->app = app;
      self->quota = (PerfdLogQuota){ 0 };
      add_result (self, schema, "checkout", 0, 0);
    }
  wait_for_writer (self);

  g_assert_cmpint (select_number (self, "SELECT sum(count) FROM query_totals"), ==, 20000);
  g_assert_cmpint (select_number (self, "SELECT sum(sum) FROM event_totals"), ==, 7 * 20000);
  g_assert_cmpint (
      select_number (self,
                     "SELECT count FROM query_totals WHERE app = '(other)' AND uid = 4294967295"),
      >, 19800);
}

static guint
choose_step (guint minutes_left)
{
  if (minutes_left > 2 * 1440)
    return 1440;
  return minutes_left > 60 ? 60 : 1;
}

/* Names of 200 bytes with the twelve events of "default,sqlite", in a file that the rows keep full.
 * The default cap with 2,000 names takes minutes, so without "-m thorough" it is a fortieth of
 * each. With large counts, one result of each name makes a period about as large as a million do.
 */
static void
test_thirty_days (Fixture *self, gconstpointer seed)
{
  const guint share = g_test_thorough () ? 1 : 40;
  const guint n_names = 2000 / share;
  g_autoptr (PqSchema) schema = pq_schema_new (12);
  g_auto (GStrv) events = pq_expand_event_list ("default,sqlite", NULL);
  const guint end = 37 * 1440;
  const guint64 month_ns = SOME_MINUTE_NS + (end - 30 * 1440) * MINUTE_NS;
  g_autofree char *of_month =
      g_strdup_printf ("SELECT min(n) FROM (SELECT sum(count) AS n FROM " ALL_TOTALS
                       " WHERE until_ns > %" G_GUINT64_FORMAT " GROUP BY name)",
                       month_ns);
  guint n_recent = 0;

  for (guint i = 0; i < 12; i++)
    pq_schema_append (schema, events[i], "", 1);
  perfd_log_free (self->log);
  self->max_bytes = PERFD_LOG_DEFAULT_SIZE / share;
  self->log = perfd_log_new (self->path, self->max_bytes, 0, on_changed, self);
  self->value = G_GUINT64_CONSTANT (1) << 40;

  for (guint minute = 0; minute < end; minute += choose_step (end - minute))
    {
      for (guint i = 0; i < n_names; i++)
        {
          g_autofree char *name = g_strdup_printf ("%0200u", i);

          add_result (self, schema, name, minute < 3 * 1440 || minute % 10 == 9 ? 16 : 0, minute);
        }
      n_recent += minute >= end - 30 * 1440;
      wait_for_writer (self);
    }

  g_test_message ("%" G_GINT64_FORMAT " minutes, %" G_GINT64_FORMAT " hours, %" G_GINT64_FORMAT
                  " days",
                  select_number (self, "SELECT count(DISTINCT minute_ns) FROM query_totals"),
                  select_number (self, "SELECT count(*) FROM merged_periods WHERE hours = 1"),
                  select_number (self, "SELECT count(*) FROM merged_periods WHERE hours = 24"));
  g_assert_cmpint (select_number (self, "SELECT min(id) FROM query_log"), >, 1);
  g_assert_cmpint (select_number (self, "SELECT totals_since_ns FROM log_info"), <=, month_ns);
  g_assert_cmpint (select_number (self, of_month), ==, n_recent);
  g_assert_cmpint (select_number (self, "SELECT count(*) FROM merged_periods WHERE hours = 1"), >=,
                   6);
  g_assert_cmpint (select_number (self, "SELECT count(DISTINCT minute_ns) FROM query_totals"), >=,
                   12);
}

static void
test_sizes (void)
{
  static const struct
  {
    const char *text;
    guint64 bytes; /* 0 if it is refused */
  } cases[] = {
    { "256MB", 256000000 },
    { " 1.5 GiB ", 1610612736 },
    { "10m", 10000000 },
    { "1000000", 1000000 },
    { "2000000 b", 2000000 },
    { "1000TB", 1000000000000000 },
    { "999999" },
    { "1001TB" },
    { "99999999999999999999999999" },
    { "" },
    { "-5MB" },
    { "5 MB each" },
    { "\xff" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      guint64 bytes = 0;

      g_assert_cmpint (perfd_log_parse_size (cases[i].text, &bytes, &error), ==,
                       cases[i].bytes != 0);
      g_assert_cmpint (error == NULL, ==, cases[i].bytes != 0);
      g_assert_cmpuint (bytes, ==, cases[i].bytes);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  for (guint seed = 1; seed <= (g_test_thorough () ? 100 : 2); seed++)
    {
      g_autofree char *name = g_strdup_printf ("/log/cap-holds-and-totals-stay-whole/%u", seed);

      g_test_add (name, Fixture, GUINT_TO_POINTER (seed), set_up, test_cap_holds, tear_down);
    }
  g_test_add ("/log/names-that-never-return-leave-nothing-behind", Fixture, NULL, set_up,
              test_passing_names, tear_down);
  g_test_add ("/log/largest-rows-fit-the-smallest-cap", Fixture, NULL, set_up, test_largest_rows,
              tear_down);
  g_test_add ("/log/users-have-their-own-totals", Fixture, NULL, set_up, test_users, tear_down);
  g_test_add ("/log/totals-are-complete-with-too-many-applications", Fixture, NULL, set_up,
              test_many_applications, tear_down);
  g_test_add ("/log/processes-of-an-application-share-their-totals", Fixture, NULL, set_up,
              test_many_processes, tear_down);
  g_test_add ("/log/cap-holds-thirty-days", Fixture, NULL, set_up, test_thirty_days, tear_down);
  g_test_add_func ("/log/sizes-as-typed", test_sizes);
  return g_test_run ();
}
