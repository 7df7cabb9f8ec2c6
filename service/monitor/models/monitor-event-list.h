/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* These work on a list as perfqd gives it: commas between names, and braces around groups. */

char **monitor_event_list_split (const char *list);

/* Removes @event if it is there, and appends it if not. Other events keep their groups. */
char *monitor_event_list_toggle (const char *list, const char *event);
