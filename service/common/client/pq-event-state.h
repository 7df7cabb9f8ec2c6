/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-json.h"

/* Whether one process can count one event. */
typedef struct
{
  char *name;             /* (owned) */
  PerfEventStatus status; /* COUNTED: it works. NOT_COUNTED: no query has tried it yet */
  PerfEventFlags flags;
  char *reason; /* (owned) (nullable) */
  char *cause;  /* (owned) (nullable) the first release of the library sends none */

  /* (owned) (nullable) As an application has declared them for an event of its own. */
  char *unit;
  char *description;
} PqEventState;

/* Each returns a new array of PqEventState. */

GArray *pq_event_states_new (void);

/* From an application's aa{sv}. */
GArray *pq_event_states_from_variant (GVariant *variant);

/* Tries the events of @list, or the catalogue if it is NULL, in this process. */
GArray *pq_event_states_probe (const char *list, GError **error);

/* Adds a copy. */
void pq_event_states_add (GArray *states, const PqEventState *state);

/* (nullable) */
const PqEventState *pq_event_states_find (GArray *states, const char *name);

/* Whether they agree in all but the name. */
gboolean pq_event_state_is_like (const PqEventState *a, const PqEventState *b);

gboolean pq_event_states_equal (GArray *a, GArray *b);

gboolean pq_event_state_is_missing (const PqEventState *self);

/* "available", its flags, or why it has no number. */
char *pq_event_state_describe (const PqEventState *self);

/* The names of the missing events, with commas; NULL if there are none. */
char *pq_event_states_join_missing (GArray *states);

/* Adds "status", "flags", "reason" and "cause". */
void pq_event_state_add_json (const PqEventState *self, GString *json);
