/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* A function as one path of calls reached it. Times are in microseconds. */
typedef struct
{
  char *name; /* (owned) plain text */
  guint depth;
  guint parent;  /* an index; the root is its own */
  guint64 start; /* the time of all that lies to its left */
  guint64 total;
  gboolean matches;
} MonitorFrame;

/* The stacks of one query name. */
typedef struct
{
  GArray *frames; /* (owned) MonitorFrame: the query, and each before those that it called */
  guint n_levels;
} MonitorFlame;

/* Takes the lines of @query from what “perfqctl profile --format folded” printed. */
MonitorFlame *monitor_flame_new (const char *folded, const char *query, GError **error);
void monitor_flame_free (MonitorFlame *self);

static inline MonitorFrame *
monitor_flame_get (const MonitorFlame *self, guint index)
{
  return &g_array_index (self->frames, MonitorFrame, index);
}

/* Marks the functions that match, and returns the time in any of them. */
guint64 monitor_flame_search (MonitorFlame *self, const char *search);

/* The frame at that depth which has the time @at, or G_MAXUINT. */
guint monitor_flame_find (const MonitorFlame *self, guint depth, guint64 at);

/* Each returns @index itself if there is no such frame. A neighbour is at the same depth. */
guint monitor_flame_get_widest_child (const MonitorFlame *self, guint index);
guint monitor_flame_get_neighbour (const MonitorFlame *self, guint index, int direction);

/* The depth of the first frames that have under nine tenths of the time, or else the last. */
guint monitor_flame_get_fork_depth (const MonitorFlame *self);

/* “750 ms (75.0%)” */
char *monitor_flame_format_share (const MonitorFlame *self, guint64 time);
char *monitor_flame_describe (const MonitorFlame *self, guint index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorFlame, monitor_flame_free)
