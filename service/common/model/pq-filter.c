/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-filter.h"

void
pq_filter_init (PqFilter *self)
{
  *self = (PqFilter){
    .until_ns = G_MAXINT64,
    .conditions = g_array_new (FALSE, FALSE, sizeof (PqCondition)),
  };
}

void
pq_filter_clear (PqFilter *self)
{
  g_free (self->app);
  g_free (self->name);
  g_array_unref (self->conditions);
  for (guint i = 0; i < self->n_labels; i++)
    g_strfreev (self->labels[i]);
}

gboolean
pq_filter_accepts_app (const PqFilter *self, const char *app, guint32 pid)
{
  return self->app == NULL || g_str_equal (self->app, app) || (self->pid != 0 && self->pid == pid);
}

gboolean
pq_filter_accepts_name (const PqFilter *self, const char *name)
{
  g_autofree char *valid = NULL;
  g_autofree char *folded = NULL;

  if (self->name == NULL)
    return TRUE;

  valid = g_utf8_make_valid (name, -1);
  folded = g_utf8_casefold (valid, -1);
  return strstr (folded, self->name) != NULL;
}
