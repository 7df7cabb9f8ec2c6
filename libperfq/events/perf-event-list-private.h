/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-private.h"
#include "events/perf-list-syntax-private.h"

/* So that one guint64 has a bit for every event. */
#define PERF_MAX_EVENTS 64

/* A parsed event list: presets expanded, duplicates gone, order kept. */
typedef struct
{
  guint n_events;                     /* at least 1 */
  PerfEvent *events[PERF_MAX_EVENTS]; /* (owned) */
  guint8 groups[PERF_MAX_EVENTS];     /* 0, or the number of the {…} around the event */
  guint8 guesses[256]; /* by a hash of two letters: the first event that may have that name */

  /* From perf_declarations_bind(): a bit for each "app-" event, and how many had been declared. */
  guint64 declared;
  guint64 undeclared;
  guint n_declared;
} PerfEventList;

/* NULL and a list without items mean "all". Opens no event. Any thread. */
PerfEventList *perf_event_list_parse (const char *text, GError **error);
/* The two share their events. */
PerfEventList *perf_event_list_copy (const PerfEventList *self);
void perf_event_list_free (PerfEventList *self);

/* The event that @text names, by the same rules; a preset or a list is an error. */
PerfEvent *perf_event_list_parse_one (const char *text, GError **error);

/* Names and braces, in a form that parses to an equal list. */
char *perf_event_list_to_string (const PerfEventList *self);

/* The index of the event that has this spelling, or -1. Callers read values
 * through it on a query's path, so it does no I/O, and names and aliases, in
 * any letter case, are found without allocating. */
int perf_event_list_find (const PerfEventList *self, const char *spelling);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfEventList, perf_event_list_free)
