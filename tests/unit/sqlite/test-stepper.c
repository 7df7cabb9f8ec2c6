/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A host that has the preload library, and loads the extension too, for its log. */

#include "host.h"
#include <glib/gstdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int
touch_for_row (void *data, int n_columns, char **texts, char **names)
{
  touch_pages (1000);
  return 0;
}

static void
test_only_steps (Fixture *fixture, gconstpointer unused)
{
  sqlite3_stmt *stmt = prepare (fixture->db, "SELECT touch(100) FROM three");

  for (int i = 0; i < 2; i++)
    do
      touch_pages (1000);
    while (sqlite3_step (stmt) == SQLITE_ROW);
  sqlite3_reset (step (stmt));
  sqlite3_finalize (step (step (stmt)));
  sqlite3_exec (fixture->db, "SELECT touch(200) FROM three", touch_for_row, NULL, NULL);

  assert_hundreds (fixture->db, "SELECT touch(?) FROM three", "3,3,1,2,6");
}

static int
touch_for_select (void *data,
                  int action,
                  const char *a,
                  const char *b,
                  const char *c,
                  const char *d)
{
  if (action == SQLITE_SELECT)
    touch_pages (500);
  return SQLITE_OK;
}

static sqlite3_stmt *
prepare_dearly (sqlite3 *db, const char *sql)
{
  sqlite3_set_authorizer (db, touch_for_select, NULL);
  return prepare (db, sql);
}

static void
test_prepare (Fixture *fixture, gconstpointer unused)
{
  gint64 start = g_get_monotonic_time ();
  sqlite3_stmt *stmt = prepare_dearly (fixture->db, "SELECT touch(100)");
  g_autofree char *sql = NULL;

  sqlite3_finalize (prepare (fixture->db, "SELECT 1 AS never_run"));
  g_usleep (G_USEC_PER_SEC / 5);
  sqlite3_reset (step (stmt));
  sqlite3_finalize (step (stmt));
  run (fixture->db, "EXPLAIN SELECT 1");
  g_assert_cmpint (sqlite3_exec (fixture->db, "SELECT secret", NULL, NULL, NULL), ==, SQLITE_ERROR);

  assert_answer (fixture->db, "SELECT count(*) FROM perfq_query_log", "3");
  assert_hundreds (fixture->db, "SELECT touch(?)", "6,1");

  sql = g_strdup_printf ("SELECT max(wall_ns) / 1000 < %" G_GINT64_FORMAT
                         " FROM perfq_query_log WHERE name LIKE '%%touch%%'",
                         g_get_monotonic_time () - start - G_USEC_PER_SEC / 5);
  assert_answer (fixture->db, sql, "1");
}

static void
test_changes_after_prepare (Fixture *fixture, gconstpointer unused)
{
  PerfEventsCounters *counters = perf_events_counters_get_default ();
  sqlite3_stmt *a = prepare_dearly (fixture->db, "SELECT touch(100) a");
  sqlite3_stmt *b = prepare (fixture->db, "SELECT touch(100) b");
  sqlite3_stmt *c = prepare (fixture->db, "SELECT touch(100) c");
  PerfQuery *request = perf_query_begin (counters, "request");
  int status = -1;

  sqlite3_finalize (step (a));
  perf_query_unref (request);
  assert_answer (fixture->db, "SELECT count(parent_query_id) FROM perfq_query_log", "1");

  if (fork () == 0)
    {
      sqlite3_finalize (step (b));
      assert_hundreds (fixture->db, "SELECT touch(?) b", "1");
      _exit (0);
    }
  wait (&status);
  g_assert_cmpint (status, ==, 0);
  sqlite3_finalize (b);

  perf_events_counters_set_event_list (counters, "app-rows", NULL);
  sqlite3_finalize (step (c));
  perf_events_counters_set_event_list (counters, "page-faults", NULL);
  assert_answer (fixture->db, "SELECT events FROM perfq_query_log WHERE name LIKE '% c'",
                 "{\"app-rows\":1}");
}

/* Of two requests one is sampled, and so is one of two statements outside any. */
static void
test_first_run_is_sampled_with_its_parent (Fixture *fixture, gconstpointer unused)
{
  PerfEventsCounters *counters = perf_events_counters_get_default ();
  g_autofree char *expected = NULL;
  sqlite3_stmt *stmts[100];
  int n_sampled = 0;

  perf_events_counters_set_sample_every (counters, 2);
  for (gsize i = 0; i < G_N_ELEMENTS (stmts); i++)
    stmts[i] = prepare (fixture->db, "SELECT 1 AS early");
  for (gsize i = 0; i < G_N_ELEMENTS (stmts); i++)
    {
      g_autoptr (PerfQuery) request = perf_query_begin (counters, "request");

      n_sampled += perf_query_is_active (request);
      sqlite3_finalize (step (stmts[(i * 2 + i / 50) % 100]));
    }
  perf_events_counters_set_sample_every (counters, 1);

  expected = g_strdup_printf ("%d %d", n_sampled, n_sampled);
  assert_answer (fixture->db,
                 "SELECT count(*) || ' ' || count(parent_query_id) FROM perfq_query_log "
                 "WHERE name LIKE '%early'",
                 expected);
}

static void
test_cursors_and_threads (Fixture *fixture, gconstpointer unused)
{
  sqlite3_stmt *a = prepare (fixture->db, "SELECT touch(100) a FROM three");
  sqlite3_stmt *b = prepare (fixture->db, "SELECT touch(1000) b FROM three");

  for (const char *turn = "abba"; *turn != '\0'; turn++)
    step (*turn == 'a' ? a : b);
  g_thread_join (g_thread_new ("other", step, a));
  sqlite3_finalize (a);
  sqlite3_finalize (step (b));

  assert_hundreds (fixture->db, "SELECT touch(?) a FROM three", "3");
  assert_hundreds (fixture->db, "SELECT touch(?) b FROM three", "30");
}

static void
call_run (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  run (sqlite3_user_data (context), "SELECT touch(100)");
}

static void
test_nested (Fixture *fixture, gconstpointer unused)
{
  sqlite3 *other = open_database (":memory:");

  sqlite3_create_function (fixture->db, "here", 0, SQLITE_UTF8, fixture->db, call_run, NULL, NULL);
  sqlite3_create_function (fixture->db, "there", 0, SQLITE_UTF8, other, call_run, NULL, NULL);
  run (fixture->db, "SELECT here(), there() FROM three");

  assert_answer (fixture->db, "SELECT count(*) FROM perfq_query_log", "2");
  assert_hundreds (fixture->db, "SELECT here(), there() FROM three", "6");
  assert_answer (other, "SELECT count(parent_query_id) FROM perfq_query_log", "3");
  sqlite3_close (other);
}

static void
test_retries (void)
{
  g_autofree char *path = NULL;
  int fd = g_file_open_tmp ("perfq-XXXXXX", &path, NULL);
  sqlite3 *db = open_database (path);
  sqlite3 *other = open_database (path);
  sqlite3_stmt *stmt = prepare (db, "SELECT touch(100) FROM three");

  run (other, "PRAGMA synchronous = OFF; BEGIN EXCLUSIVE; CREATE TABLE more (a)");
  g_assert_cmpint (sqlite3_step (stmt), ==, SQLITE_BUSY);
  run (other, "COMMIT");
  while (sqlite3_step (stmt) == SQLITE_ROW)
    continue;

  g_assert_cmpint (sqlite3_stmt_status (stmt, SQLITE_STMTSTATUS_REPREPARE, FALSE), ==, 1);
  assert_hundreds (db, "SELECT touch(?) FROM three", "3");

  /* The connection outlives this call, until its last statement is gone. */
  sqlite3_close_v2 (db);
  sqlite3_finalize (stmt);
  sqlite3_close (other);
  close (fd);
  g_unlink (path);
}

static int
count_trace (unsigned event, void *count, void *stmt, void *detail)
{
  (*(int *) count)++;
  return 0;
}

static void
test_own_hook (Fixture *fixture, gconstpointer unused)
{
  int n_traced = 0;

  sqlite3_trace_v2 (fixture->db, SQLITE_TRACE_STMT, count_trace, &n_traced);
  run (fixture->db, "SELECT touch(100); SELECT touch(200)");
  sqlite3_trace_v2 (fixture->db, 0, NULL, NULL);

  g_assert_cmpint (n_traced, ==, 2);
  assert_hundreds (fixture->db, "SELECT touch(?)", "1,2");
}

static void
test_utf16 (void)
{
  sqlite3 *db = NULL;
  sqlite3_stmt *stmt = NULL;

  g_assert_cmpint (sqlite3_open16 (u":memory:", &db), ==, SQLITE_OK);
  g_assert_cmpint (sqlite3_prepare16_v2 (db, u"SELECT 1 AS é", -1, &stmt, NULL), ==, SQLITE_OK);
  sqlite3_finalize (step (stmt));
  assert_answer (db, "SELECT group_concat(name) FROM perfq_query_log", "SELECT ? AS é");
  sqlite3_close (db);
}

static void
test_host_resets_counters (Fixture *fixture, gconstpointer unused)
{
  PerfEventsCounters *counters = perf_events_counters_get_default ();
  g_autofree char *expected = NULL;
  sqlite3_stmt *stmt;
  int n_steps = 0;

  perf_events_counters_set_event_list (counters, "app-vm-steps", NULL);
  stmt = prepare (fixture->db, "SELECT * FROM three");
  while (sqlite3_step (stmt) == SQLITE_ROW)
    n_steps += sqlite3_stmt_status (stmt, SQLITE_STMTSTATUS_VM_STEP, TRUE);
  n_steps += sqlite3_stmt_status (stmt, SQLITE_STMTSTATUS_VM_STEP, TRUE);
  sqlite3_finalize (stmt);
  perf_events_counters_set_event_list (counters, "page-faults", NULL);

  expected = g_strdup_printf ("{\"app-vm-steps\":%d}", n_steps);
  assert_answer (fixture->db, "SELECT events FROM perfq_query_log ORDER BY -query_id", expected);
}

int
main (int argc, char **argv)
{
  start_host (&argc, &argv);

  add_test ("/stepper/caller-is-not-charged", test_only_steps);
  add_test ("/stepper/prepare-is-in-the-first-run", test_prepare);
  add_test ("/stepper/first-run-follows-parent-fork-and-list", test_changes_after_prepare);
  add_test ("/stepper/first-run-is-sampled-with-its-parent",
            test_first_run_is_sampled_with_its_parent);
  add_test ("/stepper/cursors-and-threads-are-exact", test_cursors_and_threads);
  add_test ("/stepper/inner-statements-are-part-or-child", test_nested);
  add_test ("/stepper/host-keeps-its-trace-hook", test_own_hook);
  add_test ("/stepper/host-may-reset-counters-between-rows", test_host_resets_counters);
  g_test_add_func ("/stepper/busy-and-recompiled-is-one-query", test_retries);
  g_test_add_func ("/stepper/utf-16", test_utf16);

  return g_test_run ();
}
