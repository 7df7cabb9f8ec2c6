/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-schema.h"

PerfdSchema *
perfd_schema_new (guint n_events)
{
  static guint64 last_serial;
  PerfdSchema *self =
      g_atomic_rc_box_alloc0 (sizeof (PerfdSchema) + n_events * sizeof (PerfdEvent));

  self->serial = ++last_serial;
  self->n_events = n_events;
  return self;
}

PerfdSchema *
perfd_schema_ref (PerfdSchema *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_schema (gpointer data)
{
  PerfdSchema *self = data;

  for (guint i = 0; i < self->n_events; i++)
    {
      g_clear_pointer (&self->events[i].name, g_ref_string_release);
      g_clear_pointer (&self->events[i].unit, g_ref_string_release);
    }
}

void
perfd_schema_unref (PerfdSchema *self)
{
  g_atomic_rc_box_release_full (self, clear_schema);
}

int
perfd_schema_find (const PerfdSchema *self, const char *name)
{
  for (guint i = 0; i < self->n_events; i++)
    if (g_strcmp0 (self->events[i].name, name) == 0)
      return (int) i;
  return -1;
}

PerfdOrigin *
perfd_origin_new (const char *app, const char *path, guint32 pid, guint32 uid)
{
  PerfdOrigin *self = g_rc_box_new (PerfdOrigin);

  *self = (PerfdOrigin){ perfd_cut_text (app, PERFD_MAX_APP_BYTES), g_strdup (path), pid, uid };
  return self;
}

PerfdOrigin *
perfd_origin_ref (const PerfdOrigin *self)
{
  return g_rc_box_acquire ((PerfdOrigin *) self);
}

static void
clear_origin (gpointer data)
{
  PerfdOrigin *self = data;

  g_free (self->app);
  g_free (self->path);
}

void
perfd_origin_unref (PerfdOrigin *self)
{
  g_rc_box_release_full (self, clear_origin);
}

char *
perfd_cut_text (const char *text, gsize max_bytes)
{
  const char *end;

  g_utf8_validate_len (text, strnlen (text, max_bytes), &end);
  return g_strndup (text, end - text);
}
