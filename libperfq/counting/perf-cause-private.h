/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-private.h"

/* Explains a failed perf_event_open. @kernel_mode: whether the call asked for it. */
PerfCauseId perf_cause_of_open (int error, const PerfEvent *event, gboolean kernel_mode);
/* Explains a thread's file in /proc that cannot be opened or read. */
PerfCauseId perf_cause_of_procfs (int error);
