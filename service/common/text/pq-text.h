/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Whether @c would move the cursor, reorder its neighbours or be invisible. */
gboolean pq_char_is_unsafe (gunichar c);

/* One line of valid UTF-8, with unsafe characters written as \n, \x1b or \u202e. */
char *pq_text_plain (const char *text);

/* Whether that would change nothing. */
gboolean pq_text_is_plain (const char *text);

/* The terminal columns that plain @text takes. */
guint pq_text_width (const char *text);

/* Plain @text in at most @width columns, ending in an ellipsis if it was cut. */
char *pq_text_ellipsize (const char *text, guint width);

/* The whole match and every group of @pattern, "" for one that took no part; or NULL. */
GStrv pq_text_match (const char *pattern, const char *text);

/* The whole characters of valid UTF-8 that fit in @max_bytes. */
char *pq_text_cut (const char *text, gsize max_bytes);
