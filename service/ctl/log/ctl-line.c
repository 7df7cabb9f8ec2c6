/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-line.h"

#include <math.h>

#include "pq-text.h"

#define REPLACEMENT_CHARACTER 0xfffd

/* Returns what follows the character. */
static const char *
append_character (GString *line, const char *text)
{
  gunichar c = g_utf8_get_char_validated (text, -1);

  if ((gint32) c < 0)
    {
      g_string_append_unichar (line, REPLACEMENT_CHARACTER);
      return text + 1;
    }

  if (c == '"' || c == '\\')
    g_string_append_c (g_string_append_c (line, '\\'), (char) c);
  else if (!pq_char_is_unsafe (c))
    g_string_append_unichar (line, c);
  else
    {
      g_autofree gunichar2 *units = g_ucs4_to_utf16 (&c, 1, NULL, NULL, NULL);

      for (guint i = 0; units[i] != 0; i++)
        g_string_append_printf (line, "\\u%04x", units[i]);
    }
  return g_utf8_next_char (text);
}

static void
append_quoted (GString *line, const char *text)
{
  g_string_append_c (line, '"');
  while (*text != '\0')
    if (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
      g_string_append_c (line, *text++);
    else
      text = append_character (line, text);
  g_string_append_c (line, '"');
}

void
ctl_line_append_digits (GString *line, guint64 count)
{
  if (count >= 10)
    ctl_line_append_digits (line, count / 10);
  g_string_append_c (line, (char) ('0' + count % 10));
}

void
ctl_line_add_key (GString *line, const char *key)
{
  char previous = line->len > 0 ? line->str[line->len - 1] : '\n';

  if (previous != '{' && previous != '[' && previous != '\n')
    g_string_append_c (line, ',');
  if (key != NULL)
    {
      append_quoted (line, key);
      g_string_append_c (line, ':');
    }
}

void
ctl_line_open (GString *line, const char *key, char bracket)
{
  ctl_line_add_key (line, key);
  g_string_append_c (line, bracket);
}

void
ctl_line_add_string (GString *line, const char *key, const char *text)
{
  ctl_line_add_key (line, key);
  append_quoted (line, text);
}

void
ctl_line_add_count (GString *line, const char *key, guint64 count)
{
  ctl_line_add_key (line, key);
  ctl_line_append_digits (line, count);
}

void
ctl_line_add_double (GString *line, const char *key, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  ctl_line_add_key (line, key);
  if (value == 0 || value == 1)
    ctl_line_append_digits (line, (guint64) value);
  else
    g_string_append (line,
                     isfinite (value) ? g_ascii_dtostr (digits, sizeof digits, value) : "null");
}
