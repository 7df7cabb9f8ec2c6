/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-text.h"

#define ZERO_WIDTH_NON_JOINER 0x200c
#define ZERO_WIDTH_JOINER 0x200d

gboolean
pq_char_is_unsafe (gunichar c)
{
  switch (g_unichar_type (c))
    {
    case G_UNICODE_CONTROL:
    case G_UNICODE_LINE_SEPARATOR:
    case G_UNICODE_PARAGRAPH_SEPARATOR:
      return TRUE;
    case G_UNICODE_FORMAT:
      /* Persian words and emoji are spelt with the joiners. */
      return c != ZERO_WIDTH_JOINER && c != ZERO_WIDTH_NON_JOINER;
    default:
      return FALSE;
    }
}

static inline gboolean
is_printable_ascii (char c)
{
  return c >= ' ' && c <= '~';
}

gboolean
pq_text_is_plain (const char *text)
{
  for (;; text = g_utf8_next_char (text))
    {
      gunichar c;

      while (is_printable_ascii (*text))
        text++;
      if (*text == '\0')
        return TRUE;
      c = g_utf8_get_char_validated (text, -1);
      if ((gint32) c < 0 || pq_char_is_unsafe (c))
        return FALSE;
    }
}

void
pq_text_append_frame (GString *text, const char *name)
{
  for (const char *at = name; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      if (c == ';')
        c = ':';
      g_string_append_unichar (text, pq_char_is_unsafe (c) ? ' ' : c);
    }
}

char *
pq_text_plain (const char *text)
{
  g_autofree char *valid = NULL;
  GString *plain;

  if (pq_text_is_plain (text))
    return g_strdup (text);

  valid = g_utf8_make_valid (text, -1);
  plain = g_string_sized_new (strlen (valid));
  for (const char *p = valid; *p != '\0'; p = g_utf8_next_char (p))
    {
      gunichar c = g_utf8_get_char (p);

      if (!pq_char_is_unsafe (c))
        g_string_append_unichar (plain, c);
      else if (c == '\n')
        g_string_append (plain, "\\n");
      else if (c == '\r')
        g_string_append (plain, "\\r");
      else if (c == '\t')
        g_string_append (plain, "\\t");
      else if (c <= 0xff)
        g_string_append_printf (plain, "\\x%02x", c);
      else if (c <= 0xffff)
        g_string_append_printf (plain, "\\u%04x", c);
      else
        g_string_append_printf (plain, "\\U%08x", c);
    }

  return g_string_free (plain, FALSE);
}

static guint
char_width (gunichar c)
{
  if (g_unichar_iszerowidth (c))
    return 0;
  return g_unichar_iswide (c) ? 2 : 1;
}

guint
pq_text_width (const char *text)
{
  guint width = 0;

  for (const char *p = text; *p != '\0';)
    if (is_printable_ascii (*p))
      {
        width++;
        p++;
      }
    else
      {
        width += char_width (g_utf8_get_char (p));
        p = g_utf8_next_char (p);
      }
  return width;
}

char *
pq_text_ellipsize (const char *text, guint width)
{
  const char *end = text;
  guint used = 0;

  if (pq_text_width (text) <= width)
    return g_strdup (text);
  if (width == 0)
    return g_strdup ("");

  while ((used += char_width (g_utf8_get_char (end))) < width)
    end = g_utf8_next_char (end);
  return g_strdup_printf ("%.*s…", (int) (end - text), text);
}

GStrv
pq_text_match (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);
  g_autoptr (GMatchInfo) info = NULL;
  GStrv groups;
  int n_groups = g_regex_get_capture_count (regex) + 1;

  if (!g_regex_match (regex, text, 0, &info))
    return NULL;

  groups = g_new0 (char *, n_groups + 1);
  for (int i = 0; i < n_groups; i++)
    groups[i] =
        i < g_match_info_get_match_count (info) ? g_match_info_fetch (info, i) : g_strdup ("");
  return groups;
}

char *
pq_text_cut (const char *text, gsize max_bytes)
{
  const char *end;

  g_utf8_validate_len (text, strnlen (text, max_bytes), &end);
  return g_strndup (text, end - text);
}
