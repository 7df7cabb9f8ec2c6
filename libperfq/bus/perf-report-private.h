/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

/* The application's side of the Collector's `settings` and `state`: applies
 * the one, and works out what the service has yet to hear of the other. */
typedef struct _PerfReport PerfReport;

PerfReport *perf_report_new (PerfEventsCounters *counters);
void perf_report_free (PerfReport *self);

void perf_report_apply (PerfReport *self, GVariant *settings);

/* Adds the whole state, for Register. */
void perf_report_add_all (PerfReport *self, GVariantDict *state);
/* Adds what has changed since either was last called. */
void perf_report_add_changes (PerfReport *self, GVariantDict *state);
