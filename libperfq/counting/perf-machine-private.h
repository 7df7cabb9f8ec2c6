/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-event-set-private.h"

/* A set's use of machine-wide events, each of which is open once in the process. */
PerfMachine *perf_machine_new (void);
void perf_machine_free (PerfMachine *self);

/* Reads the set's machine-wide events as a query begins, opening them if need
 * be, and keeps the readings in @tally. The caller later calls perf_report_flush(). */
void perf_machine_start (PerfEventSet *set, PerfTally *tally);

/* Neither of these is for a query that began before a fork. */

/* At a pause, replaces the readings with their increase so far. At the resume, the same
 * subtraction gives readings that leave the pause out. */
void perf_machine_toggle (PerfEventSet *set, PerfTally *tally);
/* Turns the readings into counts. */
void perf_machine_stop (PerfEventSet *set, PerfTally *tally, gboolean paused);

/* Closes the events of a retired set, now or when its last query stops. */
void perf_machine_retire (PerfEventSet *set);
