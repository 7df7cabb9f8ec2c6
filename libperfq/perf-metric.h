/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-event-value.h"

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

/**
 * PerfStatusFunc:
 * @event: an event's name, as results give it
 * @user_data: (closure): what the caller passed
 *
 * Tells how good a possible input of a derived metric is.
 *
 * Returns: the status of @event, which is %PERF_EVENT_STATUS_NOT_COUNTED if it is not listed
 */
typedef PerfEventStatus (*PerfStatusFunc) (const char *event, gpointer user_data);

PERFQ_EXPORT
const char *const *perfq_list_metrics (void);
PERFQ_EXPORT
const char *perfq_metric_get_unit (const char *metric);
PERFQ_EXPORT
const char *perfq_metric_get_description (const char *metric);
PERFQ_EXPORT
const char *const *perfq_metric_find_inputs (const char *metric,
                                             PerfStatusFunc func,
                                             gpointer user_data,
                                             PerfEventStatus *status);
PERFQ_EXPORT
gboolean perfq_metric_evaluate (const char *metric,
                                guint64 wall_ns,
                                const guint64 *inputs,
                                gsize n_inputs,
                                double *value);
PERFQ_EXPORT
gboolean perfq_metric_compute (const char *metric,
                               guint64 wall_ns,
                               PerfValueFunc func,
                               gpointer user_data,
                               double *value);

G_END_DECLS
