/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "host.h"

#include <sys/mman.h>
#include <unistd.h>

/* A sanitizer would touch its own record of each page too. */
__attribute__ ((no_sanitize ("address", "thread"))) void
touch_pages (gsize n_pages)
{
  gsize page = getpagesize ();
  gsize size = (n_pages + 1) * page;
  volatile char *pages = mmap (NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  madvise ((void *) pages, size, MADV_NOHUGEPAGE);
  for (gsize i = 0; i < n_pages; i++)
    pages[i * page] = 1;
  munmap ((void *) pages, size);
}

static void
call_touch (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  touch_pages (sqlite3_value_int (argv[0]));
}

void
run (sqlite3 *db, const char *sql)
{
  if (sqlite3_exec (db, sql, NULL, NULL, NULL) != SQLITE_OK)
    g_error ("%s: %s", sql, sqlite3_errmsg (db));
}

sqlite3_stmt *
prepare (sqlite3 *db, const char *sql)
{
  sqlite3_stmt *stmt = NULL;

  g_assert_cmpint (sqlite3_prepare_v2 (db, sql, -1, &stmt, NULL), ==, SQLITE_OK);
  return stmt;
}

gpointer
step (gpointer stmt)
{
  g_assert_cmpint (sqlite3_step (stmt), ==, SQLITE_ROW);
  return stmt;
}

sqlite3 *
open_database (const char *path)
{
  sqlite3 *db = NULL;

  g_assert_cmpint (sqlite3_open (path, &db), ==, SQLITE_OK);
  sqlite3_create_function (db, "touch", 1, SQLITE_UTF8, NULL, call_touch, NULL, NULL);
  run (db, "CREATE TABLE IF NOT EXISTS three AS VALUES (1), (2), (3)");
  return db;
}

void
assert_answer (sqlite3 *db, const char *sql, const char *expected)
{
  sqlite3_stmt *stmt = step (prepare (db, sql));

  g_assert_cmpstr ((const char *) sqlite3_column_text (stmt, 0), ==, expected);
  sqlite3_finalize (stmt);
}

void
assert_hundreds (sqlite3 *db, const char *name, const char *expected)
{
  g_autofree char *sql = g_strdup_printf (
      "SELECT group_concat((events->>'page-faults' / 100) || coalesce(' ' || approximate, '')) "
      "FROM perfq_query_log WHERE name = '%s'",
      name);

  assert_answer (db, sql, expected);
}

static void
set_up (Fixture *fixture, gconstpointer unused)
{
  fixture->db = open_database (":memory:");
}

static void
tear_down (Fixture *fixture, gconstpointer unused)
{
  g_assert_null (perf_query_get_current ());
  g_assert_cmpint (sqlite3_close (fixture->db), ==, SQLITE_OK);
}

void
add_test (const char *path, void (*test) (Fixture *, gconstpointer))
{
  g_test_add (path, Fixture, NULL, set_up, test, tear_down);
}

void
start_host (int *argc, char ***argv)
{
  g_test_init (argc, argv, NULL);
  g_setenv ("PERFQ_BUS", "none", TRUE);
  g_setenv ("PERFQ_ENABLED", "1", TRUE);
  g_setenv ("PERFQ_EVENTS", "page-faults", TRUE);
  g_assert_cmpint (perfq_sqlite_register (), ==, SQLITE_OK);
}
