/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-field.h"

#define PQ_MAX_LABEL_FILTERS 16

/* Which results the user asked for. */
typedef struct
{
  char *app;          /* (owned) (nullable) --app as typed: a whole name, or a pid */
  guint32 pid;        /* the same if it is a number; else 0 */
  char *name;         /* (owned) (nullable) --name, case-folded: a part of the query's name */
  gint64 since_ns;    /* inclusive; 0 when not given */
  gint64 until_ns;    /* exclusive; G_MAXINT64 when not given */
  GArray *conditions; /* (owned) of PqCondition, from --where and --slower-than; all must hold */
  guint n_labels;
  GStrv labels[PQ_MAX_LABEL_FILTERS]; /* (owned) each a key and a value, from --label */
} PqFilter;

void pq_filter_init (PqFilter *self);
void pq_filter_clear (PqFilter *self);

gboolean pq_filter_accepts_app (const PqFilter *self, const char *app, guint32 pid);
gboolean pq_filter_accepts_name (const PqFilter *self, const char *name);
