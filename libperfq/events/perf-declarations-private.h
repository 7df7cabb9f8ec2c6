/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-list-private.h"

/* The "app-" events that one PerfEventsCounters counts. They are only ever added to. */
typedef struct
{
  guint n_events;
  PerfEvent *events[PERF_MAX_EVENTS]; /* (owned) */
} PerfDeclarations;

/* Takes the global lock. NULL for @unit or @description means the catalogue's, if it has the event.
 */
gboolean perf_declarations_add (PerfDeclarations *self,
                                const char *name,
                                const char *unit,
                                const char *description,
                                GError **error);
void perf_declarations_clear (PerfDeclarations *self);

/* The caller of the next two has the global lock. */

/* Replaces each "app-" event of a list that nobody else sees yet: with the
 * declared one, or with one that is unsupported and says what has been declared. */
void perf_declarations_bind (const PerfDeclarations *self, PerfEventList *list);
/* Whether binding @list again would change it. */
gboolean perf_declarations_have_news (const PerfDeclarations *self, const PerfEventList *list);
