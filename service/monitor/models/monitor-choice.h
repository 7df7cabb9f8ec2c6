/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-target.h"

#define MONITOR_TYPE_CHOICE (monitor_choice_get_type ())
G_DECLARE_FINAL_TYPE (MonitorChoice, monitor_choice, MONITOR, CHOICE, GObject)

/* An event that the picker offers. */
struct _MonitorChoice
{
  GObject parent_instance;

  char *name;        /* (owned) plain text, as are the rest */
  char *description; /* (owned) */
  char *keywords;    /* (owned) its kind and its aliases */
  char *caveat;      /* (owned) why it is unavailable or limited, and the way out; or empty */
  gboolean chosen;
};

/* Returns (transfer container) the target's events, then the rest of the catalogue. */
GPtrArray *monitor_list_choices (MonitorTarget *target);

/* @listed is the target's event list. @reasons, a table that owns its keys, gathers those that the
 * choices above have given, so that none is given twice. */
void monitor_choice_update (MonitorChoice *self,
                            MonitorTarget *target,
                            char **listed,
                            GHashTable *reasons);
gboolean monitor_choice_matches (MonitorChoice *self, char **words);
