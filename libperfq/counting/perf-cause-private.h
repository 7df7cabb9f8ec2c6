/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-private.h"

/* Why an event is not counted as it was asked for. */
typedef struct
{
  PerfEventStatus status;
  gboolean lasting;   /* other threads need not try again */
  const char *reason; /* a static string with the cause and the way out; NULL for no cause */
} PerfCause;

#define PERF_NO_CAUSE ((PerfCause){ PERF_EVENT_STATUS_COUNTED, FALSE, NULL })

extern const PerfCause perf_cause_over_budget;
extern const PerfCause perf_cause_seccomp;
extern const PerfCause perf_cause_kernel_mode_only;
extern const PerfCause perf_cause_group_too_large;

/* Explains a failed perf_event_open. @kernel_mode: whether the call asked for it. */
PerfCause perf_cause_of_open (int error, const PerfEvent *event, gboolean kernel_mode);
/* Explains a thread's file in /proc that cannot be opened or read. */
PerfCause perf_cause_of_procfs (int error);
