/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-declarations-private.h"

/* Those of the default counters, once they exist: what perfq_probe_events() goes by. */
extern _Atomic (const PerfDeclarations *) perf_probe_default_declarations;

/* A PerfEventValue for each event of the catalogue, and then for each declared one. */
GPtrArray *perf_probe_catalogue (const PerfDeclarations *declarations);
