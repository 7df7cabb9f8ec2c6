/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-job.h"
#include "ctl-run-service.h"
#include "ctl-stats-view.h"

/* The event that tells how much of the CPU time was in queries. */
#define CTL_RUN_CLOCK "task-clock"

/* All that is known of a run that has ended. */
typedef struct
{
  const CtlRunSettings *settings;
  const CtlJob *job;
  CtlRunLosses losses;
  PqStatistics *statistics; /* (owned) (nullable) of every name */
  gboolean hides_clock;     /* it was counted for the share alone */
  gboolean has_preload;
  gboolean is_nested;
} CtlRunReport;

/* Writes it to standard output. @is_aside: that is a file, so warnings go to standard error too. */
void ctl_run_report_print (CtlRunReport *self,
                           const CtlStatsView *view,
                           gboolean json,
                           gboolean is_aside);

void ctl_run_report_clear (CtlRunReport *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlRunReport, ctl_run_report_clear)
