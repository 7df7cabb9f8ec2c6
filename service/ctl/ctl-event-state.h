/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-json.h"

/* Whether one process can count one event. */
typedef struct
{
  char *name;             /* (owned) */
  PerfEventStatus status; /* COUNTED: it works. NOT_COUNTED: no query has tried it yet */
  PerfEventFlags flags;
  char *reason; /* (owned) (nullable) */
} CtlEventState;

/* Each returns a new array of CtlEventState. */

/* From an application's aa{sv}. */
GArray *ctl_event_states_from_variant (GVariant *states);

/* Tries the events of @list, or the catalogue if it is NULL, in this process. */
GArray *ctl_event_states_probe (const char *list, GError **error);

gboolean ctl_event_state_is_missing (const CtlEventState *self);

/* The names of the missing events, with commas; NULL if there are none. */
char *ctl_event_states_join_missing (GArray *states);

/* Adds "status", "flags" and "reason". */
void ctl_event_state_add_json (const CtlEventState *self, JsonBuilder *json);
