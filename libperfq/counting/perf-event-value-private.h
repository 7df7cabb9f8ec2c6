/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-event-set-private.h"

/* One event of a settled tally. */
PerfEventValue *perf_event_value_new (PerfEventSet *set, const PerfTally *tally, guint index);
PerfEventSet *perf_event_value_peek_set (const PerfEventValue *self);
