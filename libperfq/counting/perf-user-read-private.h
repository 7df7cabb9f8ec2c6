/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-group-private.h"

/* Maps the pages of a group of core events, if the kernel lets us read them. */
void perf_user_read_map (PerfGroup *group);

/* Renews the readings of all of a meter's groups of core events, without system
 * calls where it can. Returns the events of the groups that failed. */
guint64 perf_user_read_groups (PerfGroup *groups, guint n_groups, gboolean starting);
