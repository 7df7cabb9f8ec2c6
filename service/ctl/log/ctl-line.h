/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Appends JSON straight to a string, for exports of millions of rows: building a tree
 * for each, as ctl-json.h does, takes many times longer than reading it.
 * Each adds a member, or with a NULL @key an array's element. */

/* @bracket is '{' or '['. Close it by appending the other one. */
void ctl_line_open (GString *line, const char *key, char bracket);

/* Any bytes; the result is UTF-8 that is safe on a terminal. */
void ctl_line_add_string (GString *line, const char *key, const char *text);
void ctl_line_add_count (GString *line, const char *key, guint64 count);
void ctl_line_add_double (GString *line, const char *key, double value);

/* Only the comma and the key, for a value that the caller appends. */
void ctl_line_add_key (GString *line, const char *key);

void ctl_line_append_digits (GString *line, guint64 count);
