/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-object-private.h"

#include "perf-lock-private.h"

/* The last g_object_unref() takes process-wide locks, for notifications and
 * signals. Any thread of the parent may have held one at the fork, GDBus's above
 * all, and in the child nobody will release it. These objects emit nothing and
 * have nothing to dispose, so a child can free them without. */
void
perf_object_unref (gpointer object)
{
  GObject *self = object;
  guint n_refs;

  /* An object has data only if the host has given it some, or a weak reference. */
  if (perf_fork_generation == 1 || g_atomic_pointer_get (&self->qdata) != NULL)
    {
      g_object_unref (self);
      return;
    }

  n_refs = (guint) g_atomic_int_add (&self->ref_count, -1);
  if (n_refs > 1)
    return;
  G_OBJECT_GET_CLASS (self)->finalize (self);
  g_type_free_instance (&self->g_type_instance);
}
