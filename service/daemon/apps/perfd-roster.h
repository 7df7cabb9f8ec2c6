/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-app.h"

/* The `groups` of ListApps, for the PerfdApps that are the values of @apps. */
GVariant *perfd_roster_describe (GHashTable *apps);
