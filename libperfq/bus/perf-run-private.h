/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-area-private.h"

/* "perfqctl run" has an area and its relay, and every process of the run maps that area as a guest.
 * So no process connects, and its results outlive it however it ends. */

/* NULL if there is no run, or its area is out of this process's reach or of another version.
 * @vacated: (nullable): as for perf_area_new() */
PerfArea *perf_run_join_area (PerfArea *vacated);
