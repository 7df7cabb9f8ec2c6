/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

#define PERFD_MAX_EVENTS 64

/* Who made a result. Immutable. */
typedef struct
{
  char *app;  /* (owned) valid UTF-8 of 255 bytes at most */
  char *path; /* (owned) of its object */
  guint32 pid;
  guint32 uid;
} PerfdOrigin;

typedef struct
{
  char *name; /* (owned) an interned GRefString, so equal names are equal pointers */
  char *unit; /* (owned) likewise */
  double scale;
} PerfdEvent;

/* An event list. Immutable, and a GAtomicRcBox: any thread may keep one. */
typedef struct
{
  guint64 serial; /* never 0; equal serials mean equal lists */
  guint n_events; /* 1 to PERFD_MAX_EVENTS, with distinct names */
  PerfdEvent events[];
} PerfdSchema;

/* One reading of each of a schema's events. */
typedef struct
{
  guint64 have;           /* a bit for each event that has a number */
  const guint64 *values;  /* meaningless without that bit */
  const guint8 *status;   /* PerfEventStatus */
  const guint8 *flags;    /* PerfEventFlags */
  const double *coverage; /* (nullable) 0 to 1; NULL when every number has full coverage */
} PerfdValues;

typedef struct
{
  int thread_id;
  PerfdValues values;
} PerfdThread;

typedef struct
{
  const char *key;
  const char *value;
} PerfdLabel;

/* A checked result. All of it is borrowed for the call that it is passed to,
 * and all its text is valid UTF-8 of 1,024 bytes at most. */
typedef struct
{
  const PerfdOrigin *origin;
  PerfdSchema *schema;
  const char *name;
  gsize name_length;
  guint64 id;
  guint64 parent_id; /* 0 for a root */
  guint64 start_ns;  /* since the Unix epoch */
  guint64 wall_ns;
  guint sample_every;
  PerfdValues total;
  PerfdValues self;
  guint n_labels;
  const PerfdLabel *labels;
  guint n_threads; /* 0 if it was never entered; a lone thread's values are @self */
  const PerfdThread *threads;
} PerfdResult;

PerfdSchema *perfd_schema_ref (PerfdSchema *self);
void perfd_schema_unref (PerfdSchema *self);

static inline gboolean
perfd_values_have (const PerfdValues *self, guint index)
{
  return (self->have >> index & 1) != 0;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdSchema, perfd_schema_unref)
