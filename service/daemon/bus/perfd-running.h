/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-collector.h"
#include "perfd-filter.h"

/* Asks the applications what their threads are in, and then answers ListRunningQueries.
 * Takes @filter. @info: what the reply's is to have besides */
void perfd_running_list (PerfdCollector *collector,
                         GDBusMethodInvocation *invocation,
                         PerfdFilter *filter,
                         GVariant *info);
