/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

#define PERF_MAX_LIST_BYTES 4096

/* One name of an event list, as it was typed but for spaces. */
typedef struct
{
  char *name;           /* (owned) without its modifier */
  guint modifier;       /* its own; see perf-spelling-private.h */
  guint group;          /* 0, or which {…} it is in, from 1 */
  guint group_modifier; /* what follows that group's brace */
} PerfListItem;

/* An array of PerfListItem, which may be empty. */
GArray *perf_list_split (const char *text, GError **error);
