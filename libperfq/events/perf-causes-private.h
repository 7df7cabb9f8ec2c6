/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-event-value.h"

typedef enum
{
  PERF_CAUSE_NONE,
  PERF_CAUSE_OVER_BUDGET,
  PERF_CAUSE_SECCOMP,
  PERF_CAUSE_KERNEL_MODE_ONLY,
  PERF_CAUSE_GROUP_TOO_LARGE,
  PERF_CAUSE_ALL_DENIED,
  PERF_CAUSE_KERNEL_DENIED,
  PERF_CAUSE_MACHINE_DENIED,
  PERF_CAUSE_OTHERWISE_DENIED,
  PERF_CAUSE_NO_PERF,
  PERF_CAUSE_NO_PMU,
  PERF_CAUSE_NO_SUCH_EVENT,
  PERF_CAUSE_FORM_REJECTED,
  PERF_CAUSE_OUT_OF_DESCRIPTORS,
  PERF_CAUSE_NO_SLOT,
  PERF_CAUSE_PMU_BUSY,
  PERF_CAUSE_KERNEL_TROUBLE,
  PERF_CAUSE_PROCFS_DENIED,
  PERF_CAUSE_PROCFS_MISSING,
  PERF_CAUSE_TRACEFS_DENIED,
  PERF_CAUSE_NO_TRACEFS,
  PERF_CAUSE_NO_SYSFS,
  PERF_CAUSE_PMU_OFFLINE,
  PERF_CAUSE_ABSENT_PMU,
  PERF_CAUSE_UNDECLARED,
  PERF_CAUSE_NOT_EXPOSED,
  PERF_CAUSE_ALWAYS_ZERO,
  PERF_CAUSE_NO_TOPDOWN,
  PERF_CAUSE_OTHER_VENDOR,
  PERF_CAUSE_NOT_KEPT,
  PERF_N_CAUSES
} PerfCauseId;

/* Why an event is not counted as it was asked for. */
typedef struct
{
  PerfCauseId id;
  PerfEventStatus status;
  gboolean lasting;   /* other threads need not try again */
  const char *reason; /* a static string with the cause and the way out; NULL for no cause */
} PerfCause;

#define PERF_NO_CAUSE ((PerfCause){ PERF_CAUSE_NONE })

PerfCause perf_cause_get (PerfCauseId id);

/* The word that programs and the bus know it by; NULL for PERF_CAUSE_NONE. */
const char *perf_cause_get_name (PerfCauseId id);
