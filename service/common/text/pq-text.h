/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Whether @c would move the cursor, reorder its neighbours or be invisible. */
gboolean pq_char_is_unsafe (gunichar c);

/* One line of valid UTF-8, with unsafe characters written as \n, \x1b or \u202e. */
char *pq_text_plain (const char *text);

/* Whether that would change nothing. */
gboolean pq_text_is_plain (const char *text);

/* Appends @name, which is valid UTF-8, as a frame of a folded stack. That format cannot quote. */
void pq_text_append_frame (GString *text, const char *name);

/* The terminal columns that plain @text takes. */
guint pq_text_width (const char *text);

/* Plain @text in at most @width columns, ending in an ellipsis if it was cut. */
char *pq_text_ellipsize (const char *text, guint width);

/* The whole match and every group of @pattern, "" for one that took no part; or NULL. */
GStrv pq_text_match (const char *pattern, const char *text);

/* The whole characters of valid UTF-8 that fit in @max_bytes. */
char *pq_text_cut (const char *text, gsize max_bytes);

/* g_string_append_len(), which before GLib 2.76 is two calls and a memmove() for each piece. */
static inline void
pq_text_append (GString *string, const char *bytes, gsize length)
{
  if (G_UNLIKELY (string->allocated_len - string->len <= length))
    {
      g_string_append_len (string, bytes, (gssize) length);
      return;
    }
  memcpy (string->str + string->len, bytes, length);
  string->len += length;
  string->str[string->len] = '\0';
}
