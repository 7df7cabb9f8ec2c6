/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

G_BEGIN_DECLS

/**
 * PerfValueFunc:
 * @event: an event's name, as results give it
 * @value: (out): its count
 * @user_data: (closure): what the caller passed
 *
 * Supplies one input of a derived metric.
 *
 * Returns: %FALSE when there is no number for @event
 */
typedef gboolean (*PerfValueFunc) (const char *event, guint64 *value, gpointer user_data);

PERFQ_EXPORT
const char *const *perfq_list_metrics (void);
PERFQ_EXPORT
const char *perfq_metric_get_unit (const char *metric);
PERFQ_EXPORT
const char *perfq_metric_get_description (const char *metric);
PERFQ_EXPORT
gboolean perfq_metric_compute (const char *metric,
                               guint64 wall_ns,
                               PerfValueFunc func,
                               gpointer user_data,
                               double *value);

G_END_DECLS
