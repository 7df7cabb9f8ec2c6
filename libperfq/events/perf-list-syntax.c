/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Cuts an event list into names. Commas, spaces and line ends all separate
 * names, except between a PMU's slashes and next to a name's own punctuation. */

#include "events/perf-list-syntax-private.h"

#include "events/perf-spelling-private.h"
#include "perf-error.h"

#define SPACES " \t\n\v\f\r"

static void
item_clear (gpointer item)
{
  g_free (((PerfListItem *) item)->name);
}

/* Error messages quote the list, so it must be fit for a terminal and for D-Bus. */
static gboolean
check_text (const char *text, GError **error)
{
  if (strnlen (text, PERF_MAX_LIST_BYTES + 1) > PERF_MAX_LIST_BYTES)
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_LIMIT, "An event list is at most %d bytes long.",
                   PERF_MAX_LIST_BYTES);
      return FALSE;
    }

  if (!g_utf8_validate (text, -1, NULL))
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX, "The event list is not UTF-8 text.");
      return FALSE;
    }

  for (const char *c = text; *c != '\0'; c = g_utf8_next_char (c))
    if (!g_unichar_isprint (g_utf8_get_char (c)) && strchr (SPACES, *c) == NULL)
      {
        g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
                     "The event list has the unprintable character U+%04X at byte %d.",
                     g_utf8_get_char (c), (int) (c - text) + 1);
        return FALSE;
      }
  return TRUE;
}

/* Takes the name at @cursor, which is not at a separator. */
static char *
take_name (const char **cursor)
{
  GString *name = g_string_new (NULL);
  gboolean in_terms = FALSE;
  const char *c = *cursor;

  while (*c != '\0' && *c != '{' && *c != '}' && (in_terms || *c != ','))
    {
      size_t gap = strspn (c, SPACES);
      char before = gap > 0 ? name->str[name->len - 1] : '\0';

      if (gap == 0)
        {
          if (*c == '/' && !perf_spelling_is_breakpoint (name->str))
            in_terms = !in_terms;
          g_string_append_c (name, *c++);
          continue;
        }

      c += gap;
      if (in_terms && strchr ("/,=", before) == NULL && strchr ("/,=", *c) == NULL)
        g_string_append_c (name, ',');
      if (!in_terms && before != ':' && *c != ':' && *c != '/' &&
          !(before == '/' && perf_spelling_is_breakpoint (name->str)))
        break;
    }

  *cursor = c;
  return g_string_free (name, FALSE);
}

/* Takes what follows a group's closing brace, and gives it to the group's items. */
static gboolean
close_group (const char **cursor, GArray *items, guint group, GError **error)
{
  g_autofree char *suffix = NULL;
  guint modifier;

  *cursor += strspn (*cursor, SPACES);
  if (**cursor != ':')
    return TRUE;

  suffix = take_name (cursor);
  if ((modifier = perf_spelling_parse_modifier (suffix + 1)) == 0)
    {
      g_autofree char *shown = g_strconcat ("{…}", suffix, NULL);

      perf_spelling_refuse_modifier (shown, suffix + 1, error);
      return FALSE;
    }

  for (guint i = 0; i < items->len; i++)
    if (g_array_index (items, PerfListItem, i).group == group)
      g_array_index (items, PerfListItem, i).group_modifier = modifier;
  return TRUE;
}

static GArray *
refuse_braces (const char *problem, GError **error)
{
  g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
               "The event list has %s. A group looks like “{cycles,instructions}”.", problem);
  return NULL;
}

GArray *
perf_list_split (const char *text, GError **error)
{
  g_autoptr (GArray) items = g_array_new (FALSE, FALSE, sizeof (PerfListItem));
  guint n_groups = 0;
  guint group = 0;

  g_array_set_clear_func (items, item_clear);
  if (!check_text (text, error))
    return NULL;

  for (text += strspn (text, "," SPACES); *text != '\0'; text += strspn (text, "," SPACES))
    if (*text == '{')
      {
        if (group != 0)
          return refuse_braces ("a group inside a group", error);
        group = ++n_groups;
        text++;
      }
    else if (*text == '}')
      {
        if (group == 0)
          return refuse_braces ("a “}” without its “{”", error);
        text++;
        if (!close_group (&text, items, group, error))
          return NULL;
        group = 0;
      }
    else
      {
        PerfListItem item = { .name = take_name (&text), .group = group };

        /* A modifier on its own stays whole, to be refused under its own name. */
        if (item.name[0] != ':')
          item.modifier = perf_spelling_take_modifier (item.name);
        g_array_append_val (items, item);
      }

  if (group != 0)
    return refuse_braces ("a “{” without its “}”", error);
  return g_steal_pointer (&items);
}
