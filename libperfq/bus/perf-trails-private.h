/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-roster-private.h"
#include "bus/perf-wire-private.h"
#include "query/perf-marker-private.h"

/* Who has which of the area's trails. */

/* For the calling thread. Leaves @marker without a trail if there is none to be had. */
void perf_trails_claim (PerfArea *area, PerfProcess process, PerfMarker *marker);

/* For a process that is leaving, and whose going the roster would not show. */
void perf_trails_release_all (PerfArea *area, PerfProcess process);

/* Writes the Collector's `running` and `running-incomplete`. */
void perf_trails_write_running (PerfArea *area, PerfWriter *writer);
