/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-group-private.h"

/* Asks for user-space access to a core event, where one has to ask. */
void perf_user_read_request (struct perf_event_attr *attr);

/* Maps the pages of a group of core events, if the kernel lets us read them. */
void perf_user_read_map (PerfGroup *group);

/* Renews group->reading of a mapped group without a system call. FALSE if that
 * cannot be done now, as when the group is off the PMU. */
gboolean perf_user_read (PerfGroup *group);
