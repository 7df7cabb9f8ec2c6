/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-event-list.h"

#include <string.h>

/* The terms of pmu/a=1,b=2/ have commas too, while the slash of mem:0x10/8:w opens nothing. */
static gsize
get_name_length (const char *name)
{
  gboolean has_terms = !g_str_has_prefix (name, "mem:");
  gboolean in_terms = FALSE;
  gsize length;

  for (length = 0; name[length] != '\0'; length++)
    if (name[length] == '/' && has_terms)
      in_terms = !in_terms;
    else if (!in_terms && strchr (",{}", name[length]) != NULL)
      break;
  return length;
}

static const char *
skip_punctuation (const char *list)
{
  return list + strspn (list, ",{}");
}

char **
monitor_event_list_split (const char *list)
{
  GPtrArray *names = g_ptr_array_new ();

  while (*(list = skip_punctuation (list)) != '\0')
    {
      g_ptr_array_add (names, g_strndup (list, get_name_length (list)));
      list += get_name_length (list);
    }
  g_ptr_array_add (names, NULL);
  return (char **) g_ptr_array_free (names, FALSE);
}

static char *
remove_name (const char *list, const char *start, const char *end)
{
  if (start > list && start[-1] == '{' && *end == '}')
    {
      start--;
      end++;
    }
  if (*end == ',')
    end++;
  else if (start > list)
    start--;
  return g_strdup_printf ("%.*s%s", (int) (start - list), list, end);
}

char *
monitor_event_list_toggle (const char *list, const char *event)
{
  const char *name = list;

  while (*(name = skip_punctuation (name)) != '\0')
    {
      gsize length = get_name_length (name);

      if (length == strlen (event) && strncmp (name, event, length) == 0)
        return remove_name (list, name, name + length);
      name += length;
    }
  return g_strconcat (list, *list != '\0' ? "," : "", event, NULL);
}
