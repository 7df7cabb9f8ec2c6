/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-area-private.h"
#include "query/perf-settings-private.h"

/* Keeps one process's settings in step with the application's, which are text in the area, and
 * tells the area what this process found when it opened the events. */
typedef struct
{
  PerfSettings *settings;

  /* Guards the rest, and the client's connection. It is held across fork, so that a child finds
   * no change half made, and none of GLib's locks held by a relay. Nothing is logged under it. */
  pthread_mutex_t lock;
  PerfArea *area;         /* (nullable) */
  atomic_uint generation; /* of the area's settings, as last seen; read without the lock */
  guint list_generation;
  guint n_orders;
  gboolean deviates; /* a setter here has the last word, until the operator's next */
} PerfFollower;

/* NULL leaves a setting alone. */
typedef struct
{
  const gboolean *enabled;
  const char *list;
  const guint *sample_every;
} PerfOrder;

typedef enum
{
  PERF_AUTHOR_CHILD,    /* for this process and its later children */
  PERF_AUTHOR_FOUNDER,  /* the process that connected, for all that do not deviate */
  PERF_AUTHOR_OPERATOR, /* for all */
} PerfAuthor;

void perf_follower_lock (PerfFollower *self);
void perf_follower_unlock (PerfFollower *self);

/* The rest needs the lock. */

/* This process's settings become those of the new @area. @area: (nullable) */
void perf_follower_set_area (PerfFollower *self, PerfArea *area);

/* The reverse: the settings of @area become this process's. */
void perf_follower_join_area (PerfFollower *self, PerfArea *area);

/* Applies what has changed in the area, and has the sink announce it. */
void perf_follower_catch_up (PerfFollower *self);

/* Drops this process's own settings for the area's. */
void perf_follower_end_deviation (PerfFollower *self);

/* Takes @list, which is that of @order, parsed. Returns what changed in this process. */
PerfChanges perf_follower_change (PerfFollower *self,
                                  PerfAuthor author,
                                  const PerfOrder *order,
                                  PerfEventList *list);

/* Puts the current set's outcomes into the area, if it has new ones. */
void perf_follower_leave_notes (PerfFollower *self);

/* Any thread. Copies the application's settings, and returns their generation. */
guint perf_area_read_settings (PerfArea *area, PerfSharedSettings *copy);
