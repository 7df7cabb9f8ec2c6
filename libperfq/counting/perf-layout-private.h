/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-meter-private.h"

/* Opens the events in @mask in as few groups as will run, all disabled, with the inputs of each
 * metric together. Appends to @groups (PerfGroup) and @parts (PerfPart), and fills their @outcomes.
 */
void perf_layout_open (const PerfEventList *list,
                       guint64 mask,
                       PerfOutcome *outcomes,
                       GArray *groups,
                       GArray *parts);
