/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

G_BEGIN_DECLS

#define PERF_ERROR (perf_error_quark ())

/**
 * PerfError:
 * @PERF_ERROR_UNKNOWN_EVENT: a name is no event or preset
 * @PERF_ERROR_SYNTAX: an event list is malformed
 * @PERF_ERROR_LIMIT: an event list has more than 64 events or 4,096 bytes
 *
 * Why an event list was refused.
 */
typedef enum
{
  PERF_ERROR_UNKNOWN_EVENT,
  PERF_ERROR_SYNTAX,
  PERF_ERROR_LIMIT,
} PerfError;

PERFQ_EXPORT
GQuark perf_error_quark (void);

G_END_DECLS
