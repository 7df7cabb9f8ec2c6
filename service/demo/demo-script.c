/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "demo-script.h"

#include <errno.h>

#include "demo-signals.h"

/* Reads SQL by the line. SQLite ends a comment only at LF, so every line end becomes one, except
 * between quotes, where it is data. */
typedef struct
{
  FILE *stream;
  int opener;   /* the quote or bracket that is open, - or * in a comment, or 0 */
  int previous; /* the character before, unless that opened or closed something */
  gboolean after_cr;
} LineReader;

static gboolean
is_quote (int c)
{
  return c == '\'' || c == '"' || c == '`' || c == '[';
}

static gboolean
is_closer (const LineReader *reader, int c)
{
  switch (reader->opener)
    {
    case '-':
      return c == '\n';
    case '*':
      return reader->previous == '*' && c == '/';
    case '[':
      return c == ']';
    default:
      return c == reader->opener;
    }
}

static void
track_quotes (LineReader *reader, int c)
{
  int was = reader->opener;

  if (was != 0 && is_closer (reader, c))
    reader->opener = 0;
  else if (was == 0 && (is_quote (c) || (reader->previous == '-' && c == '-') ||
                        (reader->previous == '/' && c == '*')))
    reader->opener = c;
  reader->previous = reader->opener == was ? c : 0;
}

static gboolean
read_line (LineReader *reader, GString *line)
{
  int c = 0;

  g_string_truncate (line, 0);
  while (c != '\n' && (c = getc (reader->stream)) != EOF)
    {
      gboolean ends_crlf = reader->after_cr && c == '\n';

      reader->after_cr = c == '\r' && !is_quote (reader->opener);
      if (ends_crlf)
        {
          c = 0;
          continue;
        }
      if (reader->after_cr)
        c = '\n';
      track_quotes (reader, c);
      g_string_append_c (line, (char) c);
    }
  return line->len > 0 && !ferror (reader->stream);
}

/* Runs each statement as soon as its line is in, so that a person or a program can feed a pipe.
 * copy (nullable) receives the whole script. */
static gboolean
run_stream (DemoRunner *runner,
            DemoDatabase *database,
            FILE *stream,
            const char *name,
            GString *copy,
            GError **error)
{
  g_autoptr (GString) pending = g_string_new (NULL);
  g_autoptr (GString) line = g_string_new (NULL);
  LineReader reader = { stream };
  DemoContext context = { .file = name, .line = 1 };
  guint n_lines = 0;

  while (demo_signals_get_caught () == 0 && read_line (&reader, line))
    {
      n_lines++;
      if (memchr (line->str, '\0', line->len) != NULL)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       "%s:%u: a NUL byte; SQL must be UTF-8 text, and a database goes after "
                       "--database",
                       name, n_lines);
          return FALSE;
        }

      g_string_append (pending, line->str);
      if (copy != NULL)
        g_string_append (copy, line->str);
      if (strchr (line->str, ';') == NULL || !sqlite3_complete (pending->str))
        continue;

      if (!demo_runner_run (runner, database, pending->str, &context))
        return demo_runner_wait (runner, error);
      g_string_truncate (pending, 0);
      context.line = n_lines + 1;
    }

  if (ferror (stream) && demo_signals_get_caught () == 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot read %s: %s", name,
                   g_strerror (errno));
      return FALSE;
    }

  /* The last statement needs no semicolon. */
  return demo_runner_run (runner, database, pending->str, &context) ||
         demo_runner_wait (runner, error);
}

static gboolean
run_again (DemoRunner *runner,
           DemoDatabase **database,
           gboolean start_over,
           const char *sql,
           const char *name,
           GError **error)
{
  DemoContext context = { .file = name, .line = 1 };

  if (start_over)
    {
      if (!demo_runner_wait (runner, error))
        return FALSE;

      demo_database_free (*database);
      *database = demo_database_open (NULL, error);
      if (*database == NULL)
        return FALSE;
    }

  return demo_runner_run (runner, *database, sql, &context) || demo_runner_wait (runner, error);
}

gboolean
demo_script_run (DemoRunner *runner,
                 FILE *stream,
                 const char *name,
                 const char *database_path,
                 int repeat,
                 GError **error)
{
  g_autoptr (DemoDatabase) database = demo_database_open (database_path, error);
  g_autoptr (GString) sql = g_string_new (NULL);
  gboolean start_over;
  gboolean ok;

  if (database == NULL)
    return FALSE;

  ok = run_stream (runner, database, stream, name, repeat > 1 ? sql : NULL, error);

  /* A script that only reads leaves nothing to clear, so its repeats can overlap. */
  start_over = database_path == NULL && demo_runner_get_n_alone (runner) > 0;
  for (int i = 1; ok && i < repeat && demo_runner_get_n_started (runner) > 0; i++)
    ok = run_again (runner, &database, start_over, sql->str, name, error);

  if (!demo_runner_wait (runner, ok ? error : NULL) || !ok)
    return FALSE;

  if (demo_runner_get_n_started (runner) == 0)
    g_printerr ("perfq-demo: The script has no statement.\n");
  if (!sqlite3_get_autocommit (demo_database_get_main (database)))
    g_printerr ("perfq-demo: The script ends inside a transaction, which is rolled back.\n");

  return TRUE;
}
