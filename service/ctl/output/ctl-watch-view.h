/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-batch.h"
#include "pq-field.h"

/* Prints a stream of results as a table whose columns follow the event lists. */
typedef struct _CtlWatchView CtlWatchView;

/* @columns (nullable) is of PqField; otherwise each event and metric that has a number is one. */
CtlWatchView *ctl_watch_view_new (GArray *columns, gboolean use_self);
void ctl_watch_view_free (CtlWatchView *self);

/* @results are PqResults of one batch; at least one. */
void ctl_watch_view_print (CtlWatchView *self, GPtrArray *results);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlWatchView, ctl_watch_view_free)
