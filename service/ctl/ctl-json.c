/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-json.h"

#include "ctl-output.h"
#include "pq-format.h"
#include "pq-text.h"

/* json-glib's integers are signed. A larger count goes through it as a string
 * that starts with a byte which UTF-8 never has, and loses its quotes at the end. */
#define BIG_COUNT "\xff"

JsonBuilder *
ctl_json_new (void)
{
  return json_builder_begin_object (json_builder_new ());
}

static JsonBuilder *
member (JsonBuilder *json, const char *key)
{
  if (key != NULL)
    {
      g_autofree char *valid = g_utf8_make_valid (key, -1);

      json_builder_set_member_name (json, valid);
    }
  return json;
}

void
ctl_json_add_string (JsonBuilder *json, const char *key, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  json_builder_add_string_value (member (json, key), valid);
}

void
ctl_json_add_count (JsonBuilder *json, const char *key, guint64 count)
{
  char digits[sizeof BIG_COUNT "18446744073709551615"];

  if (count <= G_MAXINT64)
    {
      json_builder_add_int_value (member (json, key), (gint64) count);
      return;
    }

  g_snprintf (digits, sizeof digits, BIG_COUNT "%" G_GUINT64_FORMAT, count);
  json_builder_add_string_value (member (json, key), digits);
}

void
ctl_json_add_double (JsonBuilder *json, const char *key, double value)
{
  json_builder_add_double_value (member (json, key), value);
}

void
ctl_json_add_boolean (JsonBuilder *json, const char *key, gboolean value)
{
  json_builder_add_boolean_value (member (json, key), value);
}

void
ctl_json_add_strv (JsonBuilder *json, const char *key, const char *const *texts)
{
  ctl_json_begin_array (json, key);
  for (; texts != NULL && *texts != NULL; texts++)
    ctl_json_add_string (json, NULL, *texts);
  json_builder_end_array (json);
}

void
ctl_json_add_flags (JsonBuilder *json, const char *key, PerfEventFlags flags)
{
  g_auto (GStrv) words = pq_flags_to_strv (flags);

  ctl_json_add_strv (json, key, (const char *const *) words);
}

void
ctl_json_begin_object (JsonBuilder *json, const char *key)
{
  json_builder_begin_object (member (json, key));
}

void
ctl_json_begin_array (JsonBuilder *json, const char *key)
{
  json_builder_begin_array (member (json, key));
}

static void
append_safely (GString *line, gunichar c)
{
  if (!pq_char_is_unsafe (c))
    g_string_append_unichar (line, c);
  else if (c <= 0xffff)
    g_string_append_printf (line, "\\u%04x", c);
  else
    g_string_append_printf (line, "\\u%04x\\u%04x", 0xd7c0 + (c >> 10), 0xdc00 + (c & 0x3ff));
}

char *
ctl_json_finish (JsonBuilder *json)
{
  g_autoptr (JsonNode) root = json_builder_get_root (json_builder_end_object (json));
  g_autofree char *text = json_to_string (root, FALSE);
  GString *line = g_string_sized_new (strlen (text));
  const char *p = text;

  while (*p != '\0')
    {
      if (p[0] == '"' && p[1] == BIG_COUNT[0])
        {
          const char *end = strchr (p + 2, '"');

          g_string_append_len (line, p + 2, end - (p + 2));
          p = end + 1;
        }
      else if (g_ascii_isprint (*p))
        g_string_append_c (line, *p++);
      else
        {
          /* json-glib leaves U+001F, the C1 controls and the bidi controls as they are. */
          append_safely (line, g_utf8_get_char (p));
          p = g_utf8_next_char (p);
        }
    }

  return g_string_free (line, FALSE);
}

void
ctl_json_print (JsonBuilder *json)
{
  g_autofree char *line = ctl_json_finish (json);

  ctl_write (line, strlen (line));
  ctl_write ("\n", 1);
}
