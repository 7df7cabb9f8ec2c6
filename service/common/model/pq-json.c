/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-json.h"

#include <math.h>

#include "pq-decimal.h"
#include "pq-format.h"
#include "pq-text.h"

#define REPLACEMENT_CHARACTER 0xfffd

/* Returns what follows the character. */
static const char *
append_character (GString *json, const char *text)
{
  gunichar c = g_utf8_get_char_validated (text, -1);

  if ((gint32) c < 0)
    {
      g_string_append_unichar (json, REPLACEMENT_CHARACTER);
      return text + 1;
    }

  if (c == '"' || c == '\\')
    g_string_append_c (g_string_append_c (json, '\\'), (char) c);
  else if (!pq_char_is_unsafe (c))
    g_string_append_unichar (json, c);
  else
    {
      g_autofree gunichar2 *units = g_ucs4_to_utf16 (&c, 1, NULL, NULL, NULL);

      for (guint i = 0; units[i] != 0; i++)
        g_string_append_printf (json, "\\u%04x", units[i]);
    }
  return g_utf8_next_char (text);
}

static void
append_quoted (GString *json, const char *text)
{
  g_string_append_c (json, '"');
  while (*text != '\0')
    {
      const char *plain = text;

      while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
      pq_text_append (json, plain, text - plain);
      if (*text != '\0')
        text = append_character (json, text);
    }
  g_string_append_c (json, '"');
}

void
pq_json_append_digits (GString *json, guint64 count)
{
  char digits[PQ_DECIMAL_SIZE];

  pq_text_append (json, digits, pq_decimal_write (digits, count, 0) - digits);
}

GString *
pq_json_new (void)
{
  return g_string_new ("{");
}

void
pq_json_add_key (GString *json, const char *key)
{
  char previous = json->len > 0 ? json->str[json->len - 1] : '\n';

  if (previous != '{' && previous != '[' && previous != '\n')
    g_string_append_c (json, ',');
  if (key != NULL)
    {
      append_quoted (json, key);
      g_string_append_c (json, ':');
    }
}

void
pq_json_begin_object (GString *json, const char *key)
{
  pq_json_add_key (json, key);
  g_string_append_c (json, '{');
}

void
pq_json_begin_array (GString *json, const char *key)
{
  pq_json_add_key (json, key);
  g_string_append_c (json, '[');
}

void
pq_json_add_string (GString *json, const char *key, const char *text)
{
  pq_json_add_key (json, key);
  append_quoted (json, text);
}

void
pq_json_add_count (GString *json, const char *key, guint64 count)
{
  pq_json_add_key (json, key);
  pq_json_append_digits (json, count);
}

void
pq_json_add_double (GString *json, const char *key, double value)
{
  char digits[PQ_DECIMAL_SIZE];

  pq_json_add_key (json, key);
  if (isfinite (value))
    pq_text_append (json, digits, pq_decimal_write_exact (digits, value != 0 ? value : 0) - digits);
  else
    g_string_append (json, "null");
}

void
pq_json_add_boolean (GString *json, const char *key, gboolean value)
{
  pq_json_add_key (json, key);
  g_string_append (json, value ? "true" : "false");
}

void
pq_json_add_strv (GString *json, const char *key, const char *const *texts)
{
  pq_json_begin_array (json, key);
  for (; texts != NULL && *texts != NULL; texts++)
    pq_json_add_string (json, NULL, *texts);
  pq_json_end_array (json);
}

void
pq_json_add_flags (GString *json, const char *key, PerfEventFlags flags)
{
  g_auto (GStrv) words = flags != 0 ? pq_flags_to_strv (flags) : NULL;

  pq_json_add_strv (json, key, (const char *const *) words);
}

void
pq_json_add_value (GString *json, const char *key, PqValue value)
{
  if (pq_status_has_number (value.status))
    pq_json_add_double (json, key, (double) value.number);
}
