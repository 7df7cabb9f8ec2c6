/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The extension as a C host uses it. */

#include "host.h"
#include <unistd.h>

static void
test_exact (Fixture *fixture, gconstpointer unused)
{
  sqlite3_stmt *stmt = prepare (fixture->db, "SELECT touch(100)");

  for (int i = 0; i < 2; i++)
    {
      touch_pages (7);
      sqlite3_reset (step (stmt));
    }
  sqlite3_finalize (stmt);

#ifdef PERFQ_SANITIZED
  assert_hundreds (fixture->db, "SELECT touch(?)", "1,1");
#else
  assert_answer (fixture->db, "SELECT events FROM perfq_query_log ORDER BY query_id DESC",
                 "{\"page-faults\":100}");
#endif
}

static void
test_reset_half_way (Fixture *fixture, gconstpointer unused)
{
  sqlite3_stmt *stmt = step (prepare (fixture->db, "SELECT touch(100) FROM three"));

  /* The hooks cannot tell the caller's work between steps from the statement's. */
  touch_pages (1000);
  sqlite3_reset (step (stmt));
  touch_pages (500);
  sqlite3_finalize (step (stmt));

  assert_hundreds (fixture->db, "SELECT touch(?) FROM three", "12 caller,1");
}

static void
test_error (Fixture *fixture, gconstpointer unused)
{
  sqlite3_stmt *stmt = prepare (fixture->db, "SELECT touch(200), json(\"{\") FROM three");

  g_assert_cmpint (sqlite3_step (stmt), ==, SQLITE_ERROR);
  g_assert_cmpstr (sqlite3_errmsg (fixture->db), ==, "malformed JSON");
  touch_pages (500);
  sqlite3_finalize (stmt);

  assert_hundreds (fixture->db, "SELECT touch(?), json(?) FROM three", "2");
}

static void
test_no_stray_message (Fixture *fixture, gconstpointer unused)
{
  sqlite3_stmt *stmt = step (prepare (fixture->db, "SELECT \"no column\" FROM three"));

  g_assert_cmpstr (sqlite3_errmsg (fixture->db), ==, sqlite3_errstr (SQLITE_ROW));
  sqlite3_finalize (stmt);
}

static void
test_two_cursors (Fixture *fixture, gconstpointer unused)
{
  sqlite3_stmt *a = prepare (fixture->db, "SELECT touch(100) a FROM three");
  sqlite3_stmt *b = prepare (fixture->db, "SELECT touch(1000) b FROM three");

  for (const char *turn = "abbaab"; *turn != '\0'; turn++)
    step (*turn == 'a' ? a : b);
  sqlite3_finalize (a);
  sqlite3_finalize (b);

  assert_hundreds (fixture->db, "SELECT touch(?) a FROM three", "3 cursors");
  assert_hundreds (fixture->db, "SELECT touch(?) b FROM three", "30 cursors");
  assert_answer (fixture->db, "SELECT count(parent_query_id) FROM perfq_query_log", "0");
}

static void
test_lookups_inside_cursor (Fixture *fixture, gconstpointer unused)
{
  sqlite3 *other = open_database (":memory:");
  PerfQuery *request = perf_query_begin (perf_events_counters_get_default (), "request");
  sqlite3_stmt *outer = prepare (fixture->db, "SELECT touch(100) FROM three");
  g_autofree char *parent = g_strdup_printf ("%" G_GUINT64_FORMAT, perf_query_get_id (request));
  guint64 faults = 0;

  while (sqlite3_step (outer) == SQLITE_ROW)
    run (other, "SELECT touch(1000)");
  sqlite3_finalize (outer);
  perf_query_end (request);

  assert_hundreds (fixture->db, "SELECT touch(?) FROM three", "3 caller");
  assert_hundreds (other, "SELECT touch(?)", "10,10,10");
  assert_answer (other, "SELECT group_concat(DISTINCT parent_query_id) FROM perfq_query_log",
                 parent);
  g_assert_true (perf_result_get_value (perf_query_get_result (request), "page-faults", &faults));
  g_assert_cmpuint (faults / 100, ==, 33);

  perf_query_unref (request);
  sqlite3_close (other);
}

static void
test_cursor_changes_thread (Fixture *fixture, gconstpointer unused)
{
  sqlite3_stmt *stmt = prepare (fixture->db, "SELECT touch(100) FROM three");

  /* The first thread has exited by the time the cursor moves. The step that finds it on the
   * second one is over before any hook fires, and is lost. */
  g_thread_join (g_thread_new ("first", step, stmt));
  sqlite3_finalize (step (step (stmt)));
  assert_hundreds (fixture->db, "SELECT touch(?) FROM three", "2 threads");

  /* The first thread lives on, and lets go at its next statement. */
  stmt = step (prepare (fixture->db, "SELECT touch(100) again FROM three"));
  g_thread_join (g_thread_new ("second", step, stmt));
  sqlite3_finalize (stmt);
  assert_hundreds (fixture->db, "SELECT touch(?) again FROM three", "1 threads");
}

static gpointer
use_own_connection (gpointer data)
{
  int hundreds = GPOINTER_TO_INT (data);
  sqlite3 *db = open_database (":memory:");
  g_autofree char *sql = g_strdup_printf ("SELECT touch(%d)", 100 * hundreds);
  g_autofree char *expected = g_strdup_printf ("%d,%d,%d", hundreds, hundreds, hundreds);

  for (int i = 0; i < 3; i++)
    run (db, sql);
  assert_hundreds (db, "SELECT touch(?)", expected);

  sqlite3_close (db);
  return NULL;
}

static void
test_connections_on_threads (void)
{
  GThread *threads[8];

  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("connection", use_own_connection, GINT_TO_POINTER (i + 1));
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}

static void
test_trigger (Fixture *fixture, gconstpointer unused)
{
  run (fixture->db,
       "PRAGMA foreign_keys = 1;"
       "CREATE TABLE p (id PRIMARY KEY); CREATE TABLE c (id REFERENCES p ON DELETE CASCADE);"
       "CREATE TRIGGER r AFTER DELETE ON c BEGIN SELECT touch(100); END;"
       "INSERT INTO p VALUES (1), (2); INSERT INTO c VALUES (1), (1), (2);"
       "-- TRIGGER r\nDELETE FROM p");

  assert_hundreds (fixture->db, "DELETE FROM p", "3");
  assert_answer (fixture->db, "SELECT count(*) FROM perfq_query_log", "9");
}

static void
test_schema_changed_elsewhere (void)
{
  static const char *const statements[][2] = {
    { "SELECT touch(100) FROM three", "SELECT touch(?) FROM three" },
    { "UPDATE three SET column1 = touch(100)", "UPDATE three SET column1 = touch(?)" },
    { "CREATE TABLE u AS SELECT touch(300)", "CREATE TABLE u AS SELECT touch(?)" },
  };
  g_autofree char *path = NULL;
  int fd = g_file_open_tmp ("perfq-XXXXXX", &path, NULL);
  sqlite3 *db = open_database (path);
  sqlite3 *other = open_database (path);
  sqlite3_stmt *stmt;

  run (db, "PRAGMA synchronous = OFF");
  run (other, "PRAGMA synchronous = OFF");
  for (gsize i = 0; i < G_N_ELEMENTS (statements); i++)
    {
      stmt = prepare (db, statements[i][0]);
      run (other, "CREATE TABLE more (a); DROP TABLE more");
      while (sqlite3_step (stmt) == SQLITE_ROW)
        continue;

      g_assert_cmpint (sqlite3_stmt_status (stmt, SQLITE_STMTSTATUS_REPREPARE, FALSE), ==, 1);
      g_assert_cmpint (sqlite3_finalize (stmt), ==, SQLITE_OK);
      assert_hundreds (db, statements[i][1], i == 0 ? "3 caller" : "3");
    }

  /* One that no longer compiles has done no work to report. */
  stmt = prepare (db, "SELECT * FROM u");
  run (other, "DROP TABLE u");
  g_assert_cmpint (sqlite3_step (stmt), ==, SQLITE_ERROR);
  sqlite3_finalize (stmt);
  assert_hundreds (db, "SELECT * FROM u", NULL);
  g_assert_null (perf_query_get_current ());

  sqlite3_close (other);
  sqlite3_close (db);
  close (fd);
  unlink (path);
}

static void
test_close_after_hook_replaced (void)
{
  sqlite3 *db = open_database (":memory:");
  sqlite3_stmt *stmt = step (prepare (db, "SELECT * FROM three"));

  sqlite3_trace_v2 (db, 0, NULL, NULL);
  sqlite3_finalize (stmt);
  sqlite3_close (db);

  g_assert_null (perf_query_get_current ());
}

static void
test_functions_removed (Fixture *fixture, gconstpointer unused)
{
  sqlite3_create_function (fixture->db, "perfq_set", 2, SQLITE_UTF8, NULL, NULL, NULL, NULL);
  run (fixture->db, "SELECT touch(100)");
  assert_hundreds (fixture->db, "SELECT touch(?)", "1");

  sqlite3_drop_modules (fixture->db, NULL);
  run (fixture->db, "SELECT touch(100)");
}

int
main (int argc, char **argv)
{
  start_host (&argc, &argv);

  add_test ("/extension/100-pages-are-100-faults", test_exact);
  add_test ("/extension/reset-ends-the-query", test_reset_half_way);
  add_test ("/extension/failed-statement-is-logged", test_error);
  add_test ("/extension/naming-leaves-no-error-message", test_no_stray_message);
  add_test ("/extension/each-cursor-gets-its-own-steps", test_two_cursors);
  add_test ("/extension/cursor-is-no-parent", test_lookups_inside_cursor);
  add_test ("/extension/cursor-may-change-thread", test_cursor_changes_thread);
  add_test ("/extension/triggers-are-part-of-their-statement", test_trigger);
  add_test ("/extension/host-may-remove-functions-and-tables", test_functions_removed);
  g_test_add_func ("/extension/connections-on-threads-are-apart", test_connections_on_threads);
  g_test_add_func ("/extension/retry-after-schema-change-is-one-query",
                   test_schema_changed_elsewhere);
  g_test_add_func ("/extension/close-ends-what-a-lost-hook-left", test_close_after_hook_replaced);

  return g_test_run ();
}
