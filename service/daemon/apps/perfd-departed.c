/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-departed.h"

void
perfd_departed_add (PerfdDeparted *self, const PerfdApp *app)
{
  guint index = self->next;

  if (app->instance == 0)
    return;
  self->next = (index + 1) % G_N_ELEMENTS (self->apps);
  self->apps[index].instance = app->instance;
  self->apps[index].uid = app->origin.uid;
  self->apps[index].n_delivered = app->n_delivered;
  self->apps[index].n_dropped = app->n_dropped;
}

gboolean
perfd_departed_restore (PerfdDeparted *self, PerfdApp *app)
{
  for (guint i = 0; app->instance != 0 && i < G_N_ELEMENTS (self->apps); i++)
    if (self->apps[i].instance == app->instance && self->apps[i].uid == app->origin.uid)
      {
        self->apps[i].instance = 0;
        app->n_delivered = self->apps[i].n_delivered;
        app->n_dropped = MAX (app->n_dropped, self->apps[i].n_dropped);
        return TRUE;
      }
  return FALSE;
}
