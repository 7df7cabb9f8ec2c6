/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A user of SQLite that test_preload.py links in several ways. */

#include <sqlite3.h>
#include <stdio.h>

void show_exec (const char *script, int last_row);

static int
show_row (void *rows_left, int n_columns, char **texts, char **names)
{
  for (int i = 0; i < n_columns; i++)
    printf ("%s=%s ", names[i], texts[i] != NULL ? texts[i] : "NULL");
  return --*(int *) rows_left == 0;
}

/* Prints all that a caller of sqlite3_exec() can see. */
void
show_exec (const char *script, int last_row)
{
  sqlite3_int64 memory = sqlite3_memory_used ();
  sqlite3 *db = NULL;
  char *message = NULL;
  int status;

  sqlite3_open (":memory:", &db);
  if (sqlite3_memory_used () == memory)
    printf ("opened by another copy of SQLite\n");

  status = sqlite3_exec (db, script, show_row, &last_row, &message);
  printf ("%d %s; %d %s\n", status, message != NULL ? message : "NULL",
          sqlite3_extended_errcode (db), sqlite3_errmsg (db));
  sqlite3_free (message);
  sqlite3_close (db);
}

#ifdef PROGRAM
int
main (void)
{
  FILE *maps;
  char path[4096];

  show_exec ("SELECT 1 AS mine", 0);

  maps = fopen ("/proc/self/maps", "re");
  while (fscanf (maps, "%*[^/]%4095[^\n]", path) == 1)
    puts (path);
  return fclose (maps);
}
#endif
