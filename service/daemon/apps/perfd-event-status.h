/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Copies what an application says of its events, so that monitors can rely on
 * the types of `EventStatus`, and its size is bounded. Returns a full
 * reference, or NULL if it is malformed or has more than @max_events. */
GVariant *perfd_event_status_copy (GVariant *events, gsize max_events);
/* The names in such a copy. */
GStrv perfd_event_status_get_names (GVariant *events);
