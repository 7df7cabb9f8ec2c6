/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-access.h"

/* The callers that are partway through the pages of the statistics. polkit's verdict on one holds
 * for that pass, since it could ask for a password for each page. It does not hold for a page
 * that has been read already, nor after a minute. Times are monotonic, in microseconds. */
typedef struct _PerfdPasses PerfdPasses;

PerfdPasses *perfd_passes_new (void);
void perfd_passes_free (PerfdPasses *self);

/* Keeps a verdict that was given at @now, for the pages from @cursor on. */
void perfd_passes_begin (PerfdPasses *self, const PerfdCaller *caller, guint64 cursor, gint64 now);
/* Moves @peer's pass on to the pages from @cursor, without making it last longer. */
void perfd_passes_advance (PerfdPasses *self, const char *peer, guint64 cursor);
void perfd_passes_end (PerfdPasses *self, const char *peer);

/* The verdict that covers @peer's page at @cursor, or NULL. It is borrowed until the pass ends. */
const PerfdCaller *
perfd_passes_find (PerfdPasses *self, const char *peer, guint64 cursor, gint64 now);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdPasses, perfd_passes_free)
