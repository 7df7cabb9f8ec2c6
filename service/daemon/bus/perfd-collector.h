/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-app.h"
#include "perfd-results.h"
#include "perfd-settings.h"

/* Serves the Collector interface, and keeps the applications. Its signals are:
 *
 *   app-added (PerfdApp *)   connect to its skeletons; it is exported next
 *   answered (const char *)  that peer has applied settings, or has gone
 *   closing                  no more answers will come */
#define PERFD_TYPE_COLLECTOR (perfd_collector_get_type ())
G_DECLARE_FINAL_TYPE (PerfdCollector, perfd_collector, PERFD, COLLECTOR, GObject)

PerfdCollector *perfd_collector_new (PerfdBus *bus, PerfdSettings *settings, PerfdResults *results);

/* The applications by their unique names, borrowed. */
GHashTable *perfd_collector_get_apps (PerfdCollector *self);

/* (nullable) The application whose object has that path. */
PerfdApp *perfd_collector_find_app (PerfdCollector *self, const char *path);

void perfd_collector_close (PerfdCollector *self);
