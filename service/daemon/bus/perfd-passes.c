/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-passes.h"

typedef struct
{
  PerfdCaller caller; /* (owned) its name and its doubt */
  guint64 cursor;
  gint64 expiry;
} Pass;

struct _PerfdPasses
{
  GHashTable *by_peer; /* (owned) (element-type utf8 Pass) */
};

static void
pass_free (gpointer data)
{
  Pass *pass = data;

  if (pass->caller.doubt != NULL)
    g_error_free ((GError *) pass->caller.doubt);
  g_free ((char *) pass->caller.peer);
  g_free (pass);
}

PerfdPasses *
perfd_passes_new (void)
{
  PerfdPasses *self = g_new (PerfdPasses, 1);

  self->by_peer = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, pass_free);
  return self;
}

void
perfd_passes_free (PerfdPasses *self)
{
  g_hash_table_unref (self->by_peer);
  g_free (self);
}

void
perfd_passes_begin (PerfdPasses *self, const PerfdCaller *caller, guint64 cursor, gint64 now)
{
  Pass *pass = g_new (Pass, 1);

  *pass = (Pass){ *caller, cursor, now + G_TIME_SPAN_MINUTE };
  pass->caller.peer = g_strdup (caller->peer);
  if (caller->doubt != NULL)
    pass->caller.doubt = g_error_copy (caller->doubt);
  g_hash_table_replace (self->by_peer, (char *) pass->caller.peer, pass);
}

void
perfd_passes_advance (PerfdPasses *self, const char *peer, guint64 cursor)
{
  Pass *pass = g_hash_table_lookup (self->by_peer, peer);

  g_assert (pass != NULL && cursor > pass->cursor);
  pass->cursor = cursor;
}

void
perfd_passes_end (PerfdPasses *self, const char *peer)
{
  g_hash_table_remove (self->by_peer, peer);
}

const PerfdCaller *
perfd_passes_find (PerfdPasses *self, const char *peer, guint64 cursor, gint64 now)
{
  const Pass *pass = g_hash_table_lookup (self->by_peer, peer);

  if (pass == NULL || cursor < pass->cursor || now >= pass->expiry)
    return NULL;
  return &pass->caller;
}
