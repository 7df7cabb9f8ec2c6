/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-result.h"

/* Where a query is drawn in a trace. */
typedef struct
{
  gint64 track; /* the row's id of the outermost query that it is drawn in, or its own */
  guint64 start_ns;
  guint64 end_ns;
} CtlSlice;

/* A trace viewer draws one slice inside another only if they are on one track, and the slices of
 * a track must nest perfectly. This gives a child its parent's track wherever that holds. */
typedef struct _CtlTracks CtlTracks;

CtlTracks *ctl_tracks_new (void);
void ctl_tracks_free (CtlTracks *self);

/* Rows must come newest first, since a parent is logged after its children. */
CtlSlice ctl_tracks_place (CtlTracks *self, const PqResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlTracks, ctl_tracks_free)
