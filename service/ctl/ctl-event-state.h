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

  /* (owned) (nullable) As an application has declared them for an event of its own. */
  char *unit;
  char *description;
} CtlEventState;

/* Each returns a new array of CtlEventState. */

GArray *ctl_event_states_new (void);

/* From an application's aa{sv}. */
GArray *ctl_event_states_from_variant (GVariant *variant);

/* Tries the events of @list, or the catalogue if it is NULL, in this process. */
GArray *ctl_event_states_probe (const char *list, GError **error);

/* Adds a copy. */
void ctl_event_states_add (GArray *states, const CtlEventState *state);

/* (nullable) */
const CtlEventState *ctl_event_states_find (GArray *states, const char *name);

/* Whether they agree in all but the name. */
gboolean ctl_event_state_is_like (const CtlEventState *a, const CtlEventState *b);

gboolean ctl_event_states_equal (GArray *a, GArray *b);

gboolean ctl_event_state_is_missing (const CtlEventState *self);

/* "available", its flags, or why it has no number. */
char *ctl_event_state_describe (const CtlEventState *self);

/* The names of the missing events, with commas; NULL if there are none. */
char *ctl_event_states_join_missing (GArray *states);

/* Adds "status", "flags" and "reason". */
void ctl_event_state_add_json (const CtlEventState *self, GString *json);

/* The names that results give the events of @list. */
GStrv ctl_expand_event_list (const char *list, GError **error);
