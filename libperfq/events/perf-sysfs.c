/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-sysfs-private.h"

#include "events/perf-spelling-private.h"

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strverscmp (*(const char *const *) a, *(const char *const *) b);
}

GStrv
perf_sysfs_list (const char *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  GPtrArray *entries = g_ptr_array_new ();
  const char *entry;

  while (dir != NULL && (entry = g_dir_read_name (dir)) != NULL)
    g_ptr_array_add (entries, g_strdup (entry));
  g_ptr_array_sort (entries, compare_names);
  g_ptr_array_add (entries, NULL);
  return (GStrv) g_ptr_array_free (entries, FALSE);
}

const char *
perf_sysfs_match (GStrv entries, const char *name)
{
  for (; *entries != NULL; entries++)
    if (g_ascii_strcasecmp (*entries, name) == 0)
      return *entries;
  return NULL;
}

char *
perf_sysfs_read (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *text = NULL;

  if (!g_file_get_contents (path, &text, NULL, NULL))
    return NULL;
  return g_utf8_make_valid (g_strstrip (text), -1);
}

gboolean
perf_sysfs_read_number (const char *folder, const char *name, guint64 *number)
{
  g_autofree char *text = perf_sysfs_read (folder, name);

  return text != NULL && perf_spelling_parse_number (text, number);
}

GArray *
perf_sysfs_parse_ranges (const char *text, guint max)
{
  g_autoptr (GArray) members = g_array_new (FALSE, FALSE, sizeof (guint));
  g_auto (GStrv) ranges = g_strsplit (text, ",", -1);

  for (char **range = ranges; *range != NULL; range++)
    {
      char *dash = strchr (*range, '-');
      guint64 first;
      guint64 last;

      if (dash != NULL)
        *dash = '\0';
      if (!g_ascii_string_to_unsigned (*range, 10, 0, max, &first, NULL) ||
          !g_ascii_string_to_unsigned (dash != NULL ? dash + 1 : *range, 10, first, max, &last,
                                       NULL) ||
          members->len + (last - first) > max)
        return NULL;

      for (guint member = first; member <= last; member++)
        g_array_append_val (members, member);
    }
  return g_steal_pointer (&members);
}

const char *perf_system_root = "";

char *
perf_system_path (const char *format, ...)
{
  g_autofree char *path = NULL;
  va_list arguments;

  va_start (arguments, format);
  path = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return g_strconcat (perf_system_root, path, NULL);
}
