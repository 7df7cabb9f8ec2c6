/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

#define PQ_MAX_EVENTS 64

typedef struct
{
  char *name; /* (owned) an interned GRefString, so equal names are equal pointers */
  char *unit; /* (owned) likewise */
  double scale;
} PqEvent;

/* An event list. Immutable once it is shared, and a GAtomicRcBox: any thread may keep one. */
typedef struct
{
  guint64 serial; /* never 0; equal serials mean equal lists */
  guint n_events; /* PQ_MAX_EVENTS at most */
  PqEvent events[];
} PqSchema;

/* Empty, with room for @max_events. */
PqSchema *pq_schema_new (guint max_events);
void pq_schema_append (PqSchema *self, const char *name, const char *unit, double scale);

PqSchema *pq_schema_ref (PqSchema *self);
void pq_schema_unref (PqSchema *self);

/* The index of the event with exactly that name, or -1. */
int pq_schema_find (const PqSchema *self, const char *name);

gboolean pq_schema_equal (const PqSchema *a, const PqSchema *b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqSchema, pq_schema_unref)
