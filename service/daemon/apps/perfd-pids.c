/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-pids.h"

#include <string.h>
#include <sys/stat.h>

struct _PerfdPids
{
  guint32 relay;
  guint32 claimed;
  gboolean may_search;

  /* A process's last results come after its death, so what the search before found is kept too. */
  GHashTable *found;   /* (owned) */
  GHashTable *earlier; /* (owned) */
};

PerfdPids *
perfd_pids_new (guint32 relay, guint32 claimed)
{
  PerfdPids *self = g_new (PerfdPids, 1);

  *self = (PerfdPids){ relay, claimed, TRUE, g_hash_table_new (NULL, NULL),
                       g_hash_table_new (NULL, NULL) };
  return self;
}

void
perfd_pids_free (PerfdPids *self)
{
  g_hash_table_unref (self->found);
  g_hash_table_unref (self->earlier);
  g_free (self);
}

void
perfd_pids_expire (PerfdPids *self)
{
  self->may_search = TRUE;
}

/* 0 if it cannot be told. */
static ino_t
get_namespace (guint32 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%u/ns/pid", pid);
  struct stat status;

  return stat (path, &status) == 0 ? status.st_ino : 0;
}

/* NSpid has a number for each namespace, and the process's own last. */
static guint32
get_inner_pid (guint32 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%u/status", pid);
  g_autofree char *status = NULL;
  char *line;

  if (!g_file_get_contents (path, &status, NULL, NULL) ||
      (line = strstr (status, "\nNSpid:\t")) == NULL)
    return 0;
  line[1 + strcspn (line + 1, "\n")] = '\0';
  return g_ascii_strtoull (strrchr (line, '\t'), NULL, 10);
}

static void
search_namespace (PerfdPids *self)
{
  ino_t wanted = get_namespace (self->relay);
  g_autoptr (GDir) dir = wanted != 0 ? g_dir_open ("/proc", 0, NULL) : NULL;
  guint64 pid;

  self->may_search = FALSE;
  g_hash_table_unref (self->earlier);
  self->earlier = self->found;
  self->found = g_hash_table_new (NULL, NULL);
  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    if (g_ascii_string_to_unsigned (name, 10, 1, G_MAXINT, &pid, NULL) &&
        get_namespace (pid) == wanted)
      g_hash_table_insert (self->found, GUINT_TO_POINTER (get_inner_pid (pid)),
                           GUINT_TO_POINTER (pid));
}

guint32
perfd_pids_translate (PerfdPids *self, guint32 claimed)
{
  gpointer key = GUINT_TO_POINTER (claimed);
  gpointer pid;

  if (claimed == self->claimed && claimed != 0)
    return self->relay;
  if (claimed == 0 || self->claimed == 0 || self->relay == 0)
    return 0;
  if (self->claimed == self->relay)
    return claimed;

  if (self->may_search && !g_hash_table_contains (self->found, key))
    search_namespace (self);
  pid = g_hash_table_lookup (self->found, key);
  return GPOINTER_TO_UINT (pid != NULL ? pid : g_hash_table_lookup (self->earlier, key));
}
