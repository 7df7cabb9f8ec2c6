/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-trails.h"
#include "pq-apps.h"

/* What keeps an application from being profiled, in words that name the way out. */

/* Checks all that can be known beforehand, and opens its trails. @pids: of ints, its processes */
CtlTrails *ctl_obstacles_pass (const PqApp *app, GArray *pids, gboolean waits, GError **error);

/* Why a thread was refused with that errno. */
const char *ctl_obstacles_explain (int failure, gboolean waits);
