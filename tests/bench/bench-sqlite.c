/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the SQLite extension adds to a statement. Each case runs on two connections to the same
 * data, one with the extension, in short turns, so that both meet the same noise. */

#include <perfq-sqlite.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define N_ROWS 100000
#define N_TURNS 101
#define TURN_NS 3e6

#define LOOKUP "SELECT value FROM t WHERE id = ?"

typedef struct
{
  const char *name;
  const char *sql;
  gboolean in_file;
  gboolean counting;
  gboolean compile; /* prepare it anew each time */
} Case;

static const Case cases[] = {
  { "point lookup in a file", LOOKUP, TRUE, TRUE },
  { "point lookup in memory", LOOKUP, FALSE, TRUE },
  { "point lookup in memory, counting off", LOOKUP, FALSE, FALSE },
  { "point lookup in memory, compiled each time", LOOKUP, FALSE, TRUE, TRUE },
  { "1,000 rows in memory", "SELECT value FROM t WHERE id > ? / 2 LIMIT 1000", FALSE, TRUE },
};

typedef struct
{
  double low;
  double median;
  double high;
} Quartiles;

static double
now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (double) now.tv_sec * 1e9 + (double) now.tv_nsec;
}

static void
check (sqlite3 *db, gboolean ok)
{
  if (!ok)
    g_error ("SQLite: %s", sqlite3_errmsg (db));
}

static sqlite3 *
open_database (const char *path, gboolean with_extension)
{
  sqlite3 *db = NULL;

  if (with_extension)
    perfq_sqlite_register ();
  sqlite3_open (path, &db);
  sqlite3_reset_auto_extension ();

  check (db,
         sqlite3_exec (db,
                       "CREATE TABLE IF NOT EXISTS t (id INTEGER PRIMARY KEY, value TEXT);"
                       "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT " G_STRINGIFY (
                           N_ROWS) ") "
                                   "INSERT OR IGNORE INTO t SELECT i, 'value ' || i FROM n",
                       NULL, NULL, NULL) == SQLITE_OK);
  return db;
}

/* Returns the time of one statement. */
static double
take_turn (sqlite3 *db, const Case *self, guint n_statements, guint32 seed)
{
  sqlite3_stmt *stmt = NULL;
  double start = now_ns ();

  for (guint i = 0; i < n_statements; i++)
    {
      if (stmt == NULL)
        sqlite3_prepare_v2 (db, self->sql, -1, &stmt, NULL);

      seed = seed * 1664525 + 1013904223;
      sqlite3_bind_int (stmt, 1, (int) ((seed >> 8) % N_ROWS));
      while (sqlite3_step (stmt) == SQLITE_ROW)
        check (db, sqlite3_column_text (stmt, 0) != NULL);
      check (db, sqlite3_reset (stmt) == SQLITE_OK);

      if (self->compile)
        g_clear_pointer (&stmt, sqlite3_finalize);
    }

  sqlite3_finalize (stmt);
  return (now_ns () - start) / n_statements;
}

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static Quartiles
get_quartiles (double *samples)
{
  qsort (samples, N_TURNS, sizeof *samples, compare_doubles);
  return (Quartiles){ samples[N_TURNS / 4], samples[N_TURNS / 2], samples[3 * N_TURNS / 4] };
}

static void
report (const char *name, Quartiles without, Quartiles with, Quartiles ratio, gboolean json)
{
  if (json)
    printf (
        "{\"benchmark\": \"sqlite\", \"case\": \"%s\", \"without_ns\": %.0f, \"with_ns\": %.0f, "
        "\"ratio\": %.3f, \"ratio_p25\": %.3f, \"ratio_p75\": %.3f}\n",
        name, without.median, with.median, ratio.median, ratio.low, ratio.high);
  else
    printf ("%-44s %7.0f ns %7.0f ns %6.2f  %.2f-%.2f\n", name, without.median, with.median,
            ratio.median, ratio.low, ratio.high);
}

static void
run_case (const Case *self, const char *path, gboolean json)
{
  sqlite3 *plain = open_database (self->in_file ? path : ":memory:", FALSE);
  sqlite3 *traced = open_database (self->in_file ? path : ":memory:", TRUE);
  double without[N_TURNS];
  double with[N_TURNS];
  double ratios[N_TURNS];
  guint n_statements;

  perf_events_counters_set_enabled (perf_events_counters_get_default (), self->counting);

  /* Fills the caches and the log, and finds how many statements make a turn. */
  take_turn (traced, self, 2000, 0);
  n_statements = 1 + (guint) (TURN_NS / take_turn (plain, self, 2000, 0));

  for (guint i = 0; i < N_TURNS; i++)
    {
      without[i] = take_turn (plain, self, n_statements, i);
      with[i] = take_turn (traced, self, n_statements, i);
      ratios[i] = with[i] / without[i];
    }

  report (self->name, get_quartiles (without), get_quartiles (with), get_quartiles (ratios), json);
  sqlite3_close (traced);
  sqlite3_close (plain);
}

int
main (int argc, char **argv)
{
  gboolean json = argc == 2 && g_str_equal (argv[1], "--json");
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  int fd;

  if (argc > 1 && !json)
    {
      g_printerr ("Usage: %s [--json]\n", argv[0]);
      return 2;
    }

  fd = g_file_open_tmp ("bench-sqlite-XXXXXX", &path, &error);
  if (fd < 0)
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }

  /* The user's own service is left alone, unless PERFQ_BUS asks for it. */
  g_setenv ("PERFQ_BUS", "none", FALSE);

  if (!json)
    printf ("%-44s %10s %10s %6s  %s\n", "SQLite extension, default list (medians)", "without",
            "with", "ratio", "quartiles");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    run_case (&cases[i], path, json);

  close (fd);
  unlink (path);
  return 0;
}
