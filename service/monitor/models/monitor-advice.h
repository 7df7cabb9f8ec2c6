/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-target.h"
#include "monitor-text.h"

#define MONITOR_NO_LOG "perfqd is not running, or keeps no log. “perfq-monitor FILE” opens one."

/* What stands between the user and fresh results, and what to do about it. */
typedef struct
{
  const char *icon;
  const char *title;  /* NULL when nothing does */
  char *description;  /* (owned) plain text */
  const char *button; /* (nullable) */
  const char *action;
} MonitorAdvice;

/* @empty says that the view has nothing to show. */
MonitorAdvice monitor_advise (MonitorTarget *target, gboolean empty);
void monitor_advice_clear (MonitorAdvice *self);

/* The results taken, and why they may be fewer than the queries. @rate is per second. */
char *monitor_describe_flow (MonitorTarget *target, guint64 rate);
MonitorText monitor_describe_losses (MonitorTarget *target);

/* When those sums of the log are from. */
char *monitor_describe_period (const MonitorSums *sums);

/* “shop · 40 queries since …”, with their percentiles if @sums have them. */
char *monitor_describe_sums (const MonitorSums *sums, const PqRow *key);

/* One message for all these MonitorMetrics, whose note names every one; or no text. */
MonitorText monitor_describe_uncounted (MonitorTarget *target, GPtrArray *events);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MonitorAdvice, monitor_advice_clear)
