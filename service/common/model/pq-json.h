/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-field.h"

/* Appends JSON straight to a string. json-glib cannot write a count past 63 bits, leaves some of a
 * terminal's control characters as they are, and builds a tree for each row, which is too slow for
 * the query log. */

/* A string with one object open. */
GString *pq_json_new (void);

/* Each of these adds a member, or with a NULL @key an array's element. */

void pq_json_begin_object (GString *json, const char *key);
void pq_json_begin_array (GString *json, const char *key);

/* Any bytes; the result is UTF-8 that is safe on a terminal. */
void pq_json_add_string (GString *json, const char *key, const char *text);
void pq_json_add_count (GString *json, const char *key, guint64 count);
void pq_json_add_double (GString *json, const char *key, double value);
void pq_json_add_boolean (GString *json, const char *key, gboolean value);
void pq_json_add_strv (GString *json, const char *key, const char *const *texts);
void pq_json_add_flags (GString *json, const char *key, PerfEventFlags flags);

/* Adds nothing if it has no number. */
void pq_json_add_value (GString *json, const char *key, PqValue value);

/* Only the comma and the key, for a value that the caller appends. */
void pq_json_add_key (GString *json, const char *key);

void pq_json_append_digits (GString *json, guint64 count);

static inline void
pq_json_end_object (GString *json)
{
  g_string_append_c (json, '}');
}

static inline void
pq_json_end_array (GString *json)
{
  g_string_append_c (json, ']');
}
