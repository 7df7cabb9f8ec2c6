/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-event-private.h"

PerfEvent *
perf_event_new (PerfEventKind kind, const char *name, const char *unit, const char *description)
{
  PerfEvent *self = g_new0 (PerfEvent, 1);

  g_atomic_ref_count_init (&self->ref_count);
  self->kind = kind;
  self->name = g_strdup (name);
  self->description = g_strdup (description);
  self->aliases = g_new0 (char *, 1);
  self->unit = g_strdup (unit);
  self->scale = 1;
  return self;
}

void
perf_event_add_alias (PerfEvent *self, const char *alias)
{
  guint n_aliases = g_strv_length (self->aliases);

  self->aliases = g_renew (char *, self->aliases, n_aliases + 2);
  self->aliases[n_aliases] = g_strdup (alias);
  self->aliases[n_aliases + 1] = NULL;
}

void
perf_event_add_aliases (PerfEvent *self, const char *words)
{
  g_auto (GStrv) aliases = g_strsplit (words, " ", -1);

  for (char **alias = aliases; *alias != NULL; alias++)
    perf_event_add_alias (self, *alias);
}

void
perf_event_add_encoding (PerfEvent *self, const PerfEncoding *encoding)
{
  self->encodings = g_renew (PerfEncoding, self->encodings, self->n_encodings + 1);
  self->encodings[self->n_encodings] = *encoding;
  if (encoding->weight == 0)
    self->encodings[self->n_encodings].weight = 1;
  self->n_encodings++;
  self->topdown |= encoding->needs_slots;
}

PerfEvent *
perf_event_ref (PerfEvent *self)
{
  g_atomic_ref_count_inc (&self->ref_count);
  return self;
}

void
perf_event_unref (PerfEvent *self)
{
  if (!g_atomic_ref_count_dec (&self->ref_count))
    return;
  g_free (self->name);
  g_strfreev (self->aliases);
  g_free (self->description);
  g_free (self->unit);
  g_free (self->encodings);
  g_free (self);
}
