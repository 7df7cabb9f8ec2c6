/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-search.h"

#include <string.h>

char **
monitor_search_parse (const char *text)
{
  g_autofree char *folded = g_utf8_casefold (text, -1);

  return g_strsplit_set (folded, " \t\r\n", -1);
}

static gboolean
contains_word (const char *field, const char *word)
{
  g_autofree char *valid = g_utf8_make_valid (field, -1);
  g_autofree char *folded = g_utf8_casefold (valid, -1);

  return strstr (folded, word) != NULL;
}

gboolean
monitor_search_matches (char **words, const char *const *fields, gsize n_fields)
{
  for (; words != NULL && *words != NULL; words++)
    {
      gboolean found = **words == '\0';

      /* Folding each of 20,000 names would keep the window waiting, and ASCII does not need it. */
      gboolean ascii = g_str_is_ascii (*words);

      for (gsize i = 0; i < n_fields && !found; i++)
        found = ascii ? strcasestr (fields[i], *words) != NULL : contains_word (fields[i], *words);
      if (!found)
        return FALSE;
    }
  return TRUE;
}
