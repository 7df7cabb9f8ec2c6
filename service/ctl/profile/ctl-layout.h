/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Which files a process has code from, and where. Immutable, and any thread may keep one. */

#define CTL_VDSO "[vdso]"

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 offset; /* of @start in the file */
  guint64 inode;
  const char *path; /* interned; as the process sees it */
} CtlMapping;

typedef struct
{
  char *root;       /* (owned) what to put before the paths */
  GArray *mappings; /* (owned) of CtlMapping, by address */
} CtlLayout;

/* NULL with errno, which is ESRCH for a process that has ended.
 * @has_area: (out): whether it maps the area with that inode */
CtlLayout *ctl_layout_read (int pid, guint64 area_inode, gboolean *has_area);

/* A copy in which @mapping replaces what it overlaps; with NULL, one that is empty. */
CtlLayout *ctl_layout_change (const CtlLayout *self, const CtlMapping *mapping);

CtlLayout *ctl_layout_ref (CtlLayout *self);
void ctl_layout_unref (CtlLayout *self);

gboolean ctl_layout_equal (const CtlLayout *a, const CtlLayout *b);
/* (nullable) */
const CtlMapping *ctl_layout_find (const CtlLayout *self, guint64 address);

static inline gboolean
ctl_path_has_code (const char *path)
{
  return (path[0] == '/' && path[1] != '/') || g_str_equal (path, CTL_VDSO);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlLayout, ctl_layout_unref)
