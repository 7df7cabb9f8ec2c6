/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the SQLite extension and the preload library add to a statement. Each case runs on two
 * connections to the same data, one of them counted, in short turns, so that both meet the same
 * noise. */

#include <dlfcn.h>
#include <perfq-sqlite.h>
#include <stdio.h>
#include <unistd.h>

#include "measure.h"

#define N_ROWS 100000
#define N_TURNS 101
#define TURN_NS 3e6
#define SYNC_MS 10000

#define LOOKUP "SELECT value FROM t WHERE id = ?"
#define SCAN "SELECT value FROM t WHERE id > ? / 2 LIMIT 1000"

/* The functions that the preload library stands in front of. */
typedef struct
{
  int (*open) (const char *path, sqlite3 **db);
  int (*prepare) (sqlite3 *db, const char *sql, int size, sqlite3_stmt **stmt, const char **tail);
  int (*step) (sqlite3_stmt *stmt);
  int (*reset) (sqlite3_stmt *stmt);
  int (*finalize) (sqlite3_stmt *stmt);
} Calls;

static const Calls direct = { sqlite3_open, sqlite3_prepare_v2, sqlite3_step, sqlite3_reset,
                              sqlite3_finalize };
static Calls preloaded;

typedef struct
{
  const char *name;
  const char *sql;
  gboolean in_file;
  gboolean counting;
  gboolean compile; /* prepare it anew each time */
  gboolean preload;
} Case;

static const Case cases[] = {
  { "point lookup in a file", LOOKUP, TRUE, TRUE },
  { "point lookup in memory", LOOKUP, FALSE, TRUE },
  { "point lookup in memory, counting off", LOOKUP, FALSE, FALSE },
  { "point lookup in memory, compiled each time", LOOKUP, FALSE, TRUE, TRUE },
  { "1,000 rows in memory", SCAN, FALSE, TRUE },
  { "preload: point lookup in memory, counting off", LOOKUP, FALSE, FALSE, .preload = TRUE },
  { "preload: point lookup, compiled each time", LOOKUP, FALSE, TRUE, TRUE, .preload = TRUE },
};

/* It is not really preloaded, so that the other connection's calls do not pass through it. */
static void
load_preload (void)
{
  void *library = dlopen (PRELOAD, RTLD_NOW | RTLD_LOCAL);

  if (library == NULL)
    g_error ("%s", dlerror ());

  preloaded = (Calls){ dlsym (library, "sqlite3_open"), dlsym (library, "sqlite3_prepare_v2"),
                       dlsym (library, "sqlite3_step"), dlsym (library, "sqlite3_reset"),
                       dlsym (library, "sqlite3_finalize") };
}

static void
check (sqlite3 *db, gboolean ok)
{
  if (!ok)
    g_error ("SQLite: %s", sqlite3_errmsg (db));
}

static sqlite3 *
open_database (const Calls *calls, const char *path, gboolean with_extension)
{
  g_autofree char *fill =
      g_strdup_printf ("CREATE TABLE IF NOT EXISTS t (id INTEGER PRIMARY KEY, value TEXT);"
                       "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) "
                       "INSERT OR IGNORE INTO t SELECT i, 'value ' || i FROM n",
                       N_ROWS);
  sqlite3 *db = NULL;

  if (with_extension)
    perfq_sqlite_register ();
  calls->open (path, &db);
  sqlite3_reset_auto_extension ();

  check (db, sqlite3_exec (db, fill, NULL, NULL, NULL) == SQLITE_OK);
  return db;
}

/* Returns the time of one statement. */
static double
take_turn (const Calls *calls, sqlite3 *db, const Case *self, guint n_statements, guint32 seed)
{
  sqlite3_stmt *stmt = NULL;
  double start = now_ns ();

  for (guint i = 0; i < n_statements; i++)
    {
      if (stmt == NULL)
        calls->prepare (db, self->sql, -1, &stmt, NULL);

      seed = seed * 1664525 + 1013904223;
      sqlite3_bind_int (stmt, 1, (int) ((seed >> 8) % N_ROWS));
      while (calls->step (stmt) == SQLITE_ROW)
        check (db, sqlite3_column_text (stmt, 0) != NULL);
      check (db, calls->reset (stmt) == SQLITE_OK);

      if (self->compile)
        g_clear_pointer (&stmt, calls->finalize);
    }

  calls->finalize (stmt);
  return (now_ns () - start) / n_statements;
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
    printf ("%-48s %7.0f ns %7.0f ns %6.2f  %.2f-%.2f\n", name, without.median, with.median,
            ratio.median, ratio.low, ratio.high);
}

static void
run_case (const Case *self, const char *path, gboolean json)
{
  const Calls *calls = self->preload ? &preloaded : &direct;
  sqlite3 *plain = open_database (&direct, self->in_file ? path : ":memory:", FALSE);
  sqlite3 *traced = open_database (calls, self->in_file ? path : ":memory:", !self->preload);
  double without[N_TURNS];
  double with[N_TURNS];
  double ratios[N_TURNS];
  guint n_statements;

  perf_events_counters_set_enabled (perf_events_counters_get_default (), self->counting);

  /* Fills the caches and the log, and finds how many statements make a turn. */
  take_turn (calls, traced, self, 2000, 0);
  n_statements = 1 + (guint) (TURN_NS / take_turn (&direct, plain, self, 2000, 0));

  for (guint i = 0; i < N_TURNS; i++)
    {
      without[i] = take_turn (&direct, plain, self, n_statements, i);
      with[i] = take_turn (calls, traced, self, n_statements, i);
      ratios[i] = with[i] / without[i];
    }

  report (self->name, get_quartiles (without, N_TURNS), get_quartiles (with, N_TURNS),
          get_quartiles (ratios, N_TURNS), json);
  sqlite3_close (traced);
  sqlite3_close (plain);
}

#ifdef PERFQD
/* The same again, with each result going through a private bus to perfqd. */
static void
run_connected (const char *path, gboolean json)
{
  static const Case connected[] = {
    { "point lookup in a file, sent to perfqd", LOOKUP, TRUE, TRUE },
    { "point lookup in memory, sent to perfqd", LOOKUP, FALSE, TRUE },
    { "preload: point lookup in memory, sent to perfqd", LOOKUP, FALSE, TRUE, .preload = TRUE },
    { "preload: 1,000 rows in memory, sent to perfqd", SCAN, FALSE, TRUE, .preload = TRUE },
  };
  PerfEventsCounters *counters = perf_events_counters_get_default ();
  g_autoptr (GTestDBus) bus = g_test_dbus_new (G_TEST_DBUS_NONE);
  g_autoptr (GSubprocess) perfqd = NULL;

  g_test_dbus_up (bus);
  g_setenv ("XDG_RUNTIME_DIR", "/nonexistent", TRUE);
  perfqd = g_subprocess_new (G_SUBPROCESS_FLAGS_NONE, NULL, PERFQD, "--no-log", NULL);
  g_spawn_command_line_sync ("gdbus wait -e -t 10 org.perfq.Perfq1", NULL, NULL, NULL, NULL);
  perf_events_counters_connect_service (counters, NULL, "session");
  g_assert_true (perf_events_counters_sync (counters, SYNC_MS, NULL));

  for (gsize i = 0; i < G_N_ELEMENTS (connected); i++)
    run_case (&connected[i], path, json);

  /* A dropped result would have cost less. */
  g_assert_cmpuint (perf_events_counters_get_n_dropped (counters), ==, 0);
  perf_events_counters_disconnect_service (counters);
  g_subprocess_force_exit (perfqd);
  g_test_dbus_down (bus);
}
#endif

int
main (int argc, char **argv)
{
  gboolean json = wants_json (argc, argv);
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  int fd;

  fd = g_file_open_tmp ("bench-sqlite-XXXXXX", &path, &error);
  if (fd < 0)
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }

  /* The user's own service and settings play no part. */
  g_setenv ("PERFQ_BUS", "none", TRUE);
  g_unsetenv ("PERFQ_EVENTS");
  g_unsetenv ("PERFQ_SAMPLE_EVERY");
  load_preload ();

  if (!json)
    printf ("%-48s %10s %10s %6s  %s\n", "SQLite, default list (medians)", "without", "with",
            "ratio", "quartiles");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    run_case (&cases[i], path, json);
#ifdef PERFQD
  run_connected (path, json);
#endif
  if (!json)
    puts ("The targets are 1.30 for a point lookup, and 1.50 for 1,000 rows under preload.");

  close (fd);
  unlink (path);
  return 0;
}
