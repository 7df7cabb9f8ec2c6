/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-layout.h"

#include <errno.h>
#include <stdio.h>

#include "ctl-process.h"
#include "perfq-run.h"

static CtlLayout *
new_layout (char *root)
{
  CtlLayout *self = g_atomic_rc_box_new (CtlLayout);

  *self = (CtlLayout){ root, g_array_new (FALSE, FALSE, sizeof (CtlMapping)) };
  return self;
}

static void
clear_layout (gpointer self)
{
  g_free (((CtlLayout *) self)->root);
  g_array_unref (((CtlLayout *) self)->mappings);
}

CtlLayout *
ctl_layout_ref (CtlLayout *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
ctl_layout_unref (CtlLayout *self)
{
  g_atomic_rc_box_release_full (self, clear_layout);
}

/* "START-END rwxp OFFSET DEVICE INODE PATH". Returns whether it is executable. */
static gboolean
parse_mapping (char *line, CtlMapping *mapping)
{
  gboolean is_executable;

  mapping->start = g_ascii_strtoull (line, &line, 16);
  mapping->end = g_ascii_strtoull (line + 1, &line, 16);
  is_executable = line[3] == 'x';
  mapping->offset = g_ascii_strtoull (line + 5, &line, 16);
  line += 1 + strcspn (line + 1, " ");
  mapping->inode = g_ascii_strtoull (line, &line, 10);
  line[strcspn (line, "\n")] = '\0';
  mapping->path = line + strspn (line, " ");
  return is_executable;
}

CtlLayout *
ctl_layout_read (int pid, guint64 area_inode, gboolean *has_area)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/maps", pid);
  FILE *file = fopen (path, "re");
  g_autofree char *line = NULL;
  CtlLayout *self;
  size_t size = 0;

  *has_area = FALSE;
  if (file == NULL)
    {
      errno = errno == ENOENT ? ESRCH : errno;
      return NULL;
    }

  /* Our own paths serve after the process has ended, too. */
  self = new_layout (ctl_process_shares (pid, "root") && ctl_process_shares (pid, "ns/mnt")
                         ? g_strdup ("")
                         : g_strdup_printf ("/proc/%d/root", pid));
  while (getline (&line, &size, file) > 0)
    {
      CtlMapping mapping;

      if (parse_mapping (line, &mapping) && ctl_path_has_code (mapping.path))
        {
          mapping.path = g_intern_string (mapping.path);
          g_array_append_val (self->mappings, mapping);
        }
      *has_area |= mapping.inode == area_inode && g_str_equal (mapping.path, PERFQ_AREA_PATH);
    }
  (void) fclose (file);

  /* One that is in the middle of an exec has no code yet, and is alive. */
  if (!ctl_process_has_memory (pid))
    g_clear_pointer (&self, ctl_layout_unref);
  errno = ESRCH;
  return self;
}

CtlLayout *
ctl_layout_change (const CtlLayout *self, const CtlMapping *mapping)
{
  CtlLayout *copy = new_layout (g_strdup (self->root));
  guint n_before = 0;

  if (mapping == NULL)
    return copy;
  for (guint i = 0; i < self->mappings->len; i++)
    {
      const CtlMapping *old = &g_array_index (self->mappings, CtlMapping, i);

      if (old->end <= mapping->start || old->start >= mapping->end)
        g_array_append_vals (copy->mappings, old, 1);
      n_before += old->end <= mapping->start;
    }
  g_array_insert_vals (copy->mappings, MIN (n_before, copy->mappings->len), mapping, 1);
  return copy;
}

gboolean
ctl_layout_equal (const CtlLayout *a, const CtlLayout *b)
{
  return a == b ||
         (a->mappings->len == b->mappings->len &&
          (a->mappings->len == 0 || memcmp (a->mappings->data, b->mappings->data,
                                            a->mappings->len * sizeof (CtlMapping)) == 0));
}

static int
compare_address (const void *address, const void *mapping)
{
  guint64 at = *(const guint64 *) address;

  return (at >= ((const CtlMapping *) mapping)->end) - (at < ((const CtlMapping *) mapping)->start);
}

const CtlMapping *
ctl_layout_find (const CtlLayout *self, guint64 address)
{
  if (self->mappings->len == 0)
    return NULL;
  return bsearch (&address, self->mappings->data, self->mappings->len, sizeof (CtlMapping),
                  compare_address);
}
