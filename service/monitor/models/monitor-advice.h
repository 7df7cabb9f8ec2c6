/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-target.h"
#include "monitor-text.h"

/* What stands between the user and fresh results, and what to do about it. */
typedef struct
{
  const char *icon;
  const char *title;  /* NULL when nothing does */
  char *description;  /* (owned) plain text */
  const char *button; /* (nullable) */
  const char *action;
} MonitorAdvice;

MonitorAdvice monitor_advise (MonitorTarget *target);
void monitor_advice_clear (MonitorAdvice *self);

/* The results taken, and why they may be fewer than the queries. @rate is per second. */
char *monitor_describe_flow (MonitorTarget *target, guint64 rate);
MonitorText monitor_describe_losses (MonitorTarget *target);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MonitorAdvice, monitor_advice_clear)
