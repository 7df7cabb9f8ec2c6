/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-metric.h"

/* The names of a metric's inputs, all with the suffix of @modes, a PerfModes. NULL if there is no
 * such metric. */
const char *const *perf_metric_get_inputs (const char *metric, guint modes);

/* Whether this processor's events mean what the metric takes them for. */
gboolean perf_metric_holds_here (const char *metric);
