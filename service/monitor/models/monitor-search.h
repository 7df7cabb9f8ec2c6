/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* What the user typed into a search entry, as words with their case folded. */
char **monitor_search_parse (const char *text);

/* Whether each of @words is part of one of @fields, in any letter case. */
gboolean monitor_search_matches (char **words, const char *const *fields, gsize n_fields);
