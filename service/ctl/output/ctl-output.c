/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-output.h"

#include <errno.h>
#include <glib-unix.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pq-text.h"

#define ITEM_INDENT 12

static const char *const style_codes[] = {
  [CTL_STYLE_BOLD] = "1",     [CTL_STYLE_DIM] = "2",  [CTL_STYLE_GOOD] = "32",
  [CTL_STYLE_WARNING] = "33", [CTL_STYLE_BAD] = "31",
};

/* Of the first write that failed; ferror() would forget the cause. */
static int write_errno;

static gboolean
is_terminal (void)
{
  static int answer = -1;

  if (answer < 0)
    answer = isatty (STDOUT_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;
  return answer;
}

static gboolean
wants_colour (void)
{
  const char *no_color = g_getenv ("NO_COLOR");

  return is_terminal () && (no_color == NULL || *no_color == '\0');
}

void
ctl_output_init (void)
{
  /* As much as a pipe holds; with less, a long report wakes its reader for each page of memory. */
  static char buffer[64 * 1024];

  if (!isatty (STDOUT_FILENO))
    (void) setvbuf (stdout, buffer, _IOFBF, sizeof buffer);
}

gboolean
ctl_output_get_size (guint *columns, guint *rows)
{
  struct winsize size = { 0 };

  if (!is_terminal ())
    return FALSE;

  /* A serial line has no size. */
  if (ioctl (STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
    size = (struct winsize){ .ws_col = 80, .ws_row = 24 };
  if (columns != NULL)
    *columns = size.ws_col;
  if (rows != NULL)
    *rows = size.ws_row;
  return TRUE;
}

void
ctl_write (const char *data, gsize length)
{
  if (write_errno == 0 && fwrite (data, 1, length, stdout) != length)
    write_errno = errno;
}

/* The text that a variadic function's format and arguments make. */
#define FORMAT_ARGUMENTS(text, format)                                                             \
  G_STMT_START                                                                                     \
  {                                                                                                \
    va_list arguments;                                                                             \
    va_start (arguments, format);                                                                  \
    (text) = g_strdup_vprintf (format, arguments);                                                 \
    va_end (arguments);                                                                            \
  }                                                                                                \
  G_STMT_END

void
ctl_print (const char *format, ...)
{
  g_autofree char *text = NULL;

  FORMAT_ARGUMENTS (text, format);
  ctl_write (text, strlen (text));
}

void
ctl_print_json (GString *json)
{
  g_string_append (json, "}\n");
  ctl_write (json->str, json->len);
}

void
ctl_style_append (GString *line, CtlStyle style, const char *plain)
{
  if (style != CTL_STYLE_PLAIN && wants_colour ())
    g_string_append_printf (line, "\033[%sm%s\033[m", style_codes[style], plain);
  else
    pq_text_append (line, plain, strlen (plain));
}

void
ctl_print_text (CtlStyle style, const char *text)
{
  g_autofree char *plain = pq_text_plain (text);
  g_autoptr (GString) styled = g_string_new (NULL);

  ctl_style_append (styled, style, plain);
  ctl_write (styled->str, styled->len);
}

/* The cursor is at @indent already. */
static void
print_wrapped (CtlStyle style, guint indent, const char *text)
{
  g_autofree char *plain = pq_text_plain (text);
  g_auto (GStrv) words = g_strsplit (plain, " ", -1);
  guint columns = G_MAXUINT;
  guint used = indent;

  ctl_output_get_size (&columns, NULL);
  for (guint i = 0; words[i] != NULL; i++)
    {
      guint width = pq_text_width (words[i]);

      if (i > 0 && used + 1 + width > columns)
        {
          ctl_print ("\n%*s", (int) indent, "");
          used = indent;
        }
      else if (i > 0)
        {
          ctl_print (" ");
          used++;
        }
      ctl_print_text (style, words[i]);
      used += width;
    }
  ctl_print ("\n");
}

void
ctl_print_paragraph (CtlStyle style, guint indent, const char *format, ...)
{
  g_autofree char *text = NULL;

  FORMAT_ARGUMENTS (text, format);
  ctl_print ("%*s", (int) indent, "");
  print_wrapped (style, indent, text);
}

void
ctl_print_item (const char *title, CtlStyle style, const char *text)
{
  ctl_print ("%-*s", ITEM_INDENT, title);
  print_wrapped (style, ITEM_INDENT, text);
}

void
ctl_print_markdown_paragraph (CtlStyle style, const char *text)
{
  const char *mark = style == CTL_STYLE_GOOD || style == CTL_STYLE_BAD ? "**" : "";
  g_autofree char *plain = pq_text_plain (text);

  ctl_print ("%s", mark);
  for (const char *p = plain; *p != '\0'; p++)
    ctl_print ("%s%c", strchr ("\\`*_[]<>&~|#$@!", *p) != NULL ? "\\" : "", *p);
  ctl_print ("%s\n\n", mark);
}

void
ctl_warn (const char *format, ...)
{
  g_autofree char *text = NULL;
  g_autofree char *plain = NULL;

  FORMAT_ARGUMENTS (text, format);
  plain = pq_text_plain (text);

  /* Keeps the order of the two streams when they share a file. */
  ctl_output_flush (NULL);
  (void) fprintf (stderr, "perfqctl: %s\n", plain);
}

gboolean
ctl_output_check (GError **error)
{
  if (write_errno == 0)
    return TRUE;

  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (write_errno),
               "Cannot write the output: %s", g_strerror (write_errno));
  return FALSE;
}

gboolean
ctl_output_flush (GError **error)
{
  if (write_errno == 0 && fflush (stdout) != 0)
    write_errno = errno;
  return ctl_output_check (error);
}

static gboolean
on_reader_gone (int fd, GIOCondition condition, gpointer unused)
{
  write_errno = EPIPE;
  return G_SOURCE_REMOVE;
}

void
ctl_output_watch_reader (void)
{
  struct stat info;

  if (fstat (STDOUT_FILENO, &info) == 0 && S_ISFIFO (info.st_mode))
    g_unix_fd_add (STDOUT_FILENO, G_IO_ERR, on_reader_gone, NULL);
}
