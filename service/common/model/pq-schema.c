/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-schema.h"

PqSchema *
pq_schema_new (guint max_events)
{
  static guint64 last_serial;
  PqSchema *self = g_atomic_rc_box_alloc0 (sizeof (PqSchema) + max_events * sizeof (PqEvent));

  g_assert (max_events <= PQ_MAX_EVENTS);
  self->serial = ++last_serial;
  return self;
}

void
pq_schema_append (PqSchema *self, const char *name, const char *unit, double scale)
{
  self->events[self->n_events++] =
      (PqEvent){ g_ref_string_new_intern (name), g_ref_string_new_intern (unit), scale };
}

PqSchema *
pq_schema_ref (PqSchema *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_schema (gpointer data)
{
  PqSchema *self = data;

  for (guint i = 0; i < self->n_events; i++)
    {
      g_ref_string_release (self->events[i].name);
      g_ref_string_release (self->events[i].unit);
    }
}

void
pq_schema_unref (PqSchema *self)
{
  g_atomic_rc_box_release_full (self, clear_schema);
}

int
pq_schema_find (const PqSchema *self, const char *name)
{
  for (guint i = 0; i < self->n_events; i++)
    if (self->events[i].name == name || g_str_equal (self->events[i].name, name))
      return (int) i;
  return -1;
}

gboolean
pq_schema_equal (const PqSchema *a, const PqSchema *b)
{
  return a->n_events == b->n_events &&
         memcmp (a->events, b->events, a->n_events * sizeof (PqEvent)) == 0;
}
