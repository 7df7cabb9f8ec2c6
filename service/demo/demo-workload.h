/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "demo-runner.h"

/* Runs the built-in workload on a database of its own, in memory. With 0 rounds it goes on until
 * a signal comes, which is no error. */
gboolean
demo_workload_run (DemoRunner *runner, PerfEventsCounters *counters, int rounds, GError **error);
