/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-field.h"

/* Which results the user asked for. */
typedef struct
{
  char *app;          /* (owned) (nullable) --app as typed: a whole name, or a pid */
  guint32 pid;        /* the same if it is a number; else 0 */
  char *name;         /* (owned) (nullable) --name, case-folded: a part of the query's name */
  gint64 since_ns;    /* inclusive; 0 when not given */
  gint64 until_ns;    /* exclusive; G_MAXINT64 when not given */
  GArray *conditions; /* (owned) of CtlCondition, from --where and --slower-than; all must hold */
} CtlFilter;

void ctl_filter_init (CtlFilter *self);
void ctl_filter_clear (CtlFilter *self);

gboolean ctl_filter_accepts_app (const CtlFilter *self, const char *app, guint32 pid);
gboolean ctl_filter_accepts_name (const CtlFilter *self, const char *name);
