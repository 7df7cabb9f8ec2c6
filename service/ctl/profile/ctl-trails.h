/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

#include "perfq-trail.h"

/* An application's trails, mapped from outside. Nothing in them is trusted. */
typedef struct
{
  PerfqTrails *shared; /* (owned) */
  guint64 inode;       /* of the area */
} CtlTrails;

/* No query has this id. */
#define CTL_UNKNOWN_ID G_MAXUINT64

/* Which query a thread was in at some time. */
typedef struct
{
  guint64 id;              /* 0 for none, or CTL_UNKNOWN_ID */
  guint64 since;           /* when it had last come into that */
  const PerfqTrail *trail; /* (nullable) */
} CtlStay;

/* NULL unless @fd is an area with trails that we can read. @app: (nullable): whose it must be */
CtlTrails *ctl_trails_new (int fd, const char *app);
/* Finds that area among the descriptors of @pid. Fails with errno, which is 0 if it has none. */
CtlTrails *ctl_trails_open (int pid, const char *app);
void ctl_trails_free (CtlTrails *self);

/* Has the threads record their steps for two seconds more. They stop by themselves if we do. */
void ctl_trails_renew (CtlTrails *self);

/* @pid and @tid are those of the thread's own namespace. */
CtlStay ctl_trails_look_up (CtlTrails *self, int pid, int tid, guint64 time);

/* The clock of trails and samples. */
guint64 ctl_now (void);
