/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-log.h"

#include <gtk/gtk.h>

#define MONITOR_TYPE_PERIOD_BAR (monitor_period_bar_get_type ())
G_DECLARE_FINAL_TYPE (MonitorPeriodBar, monitor_period_bar, MONITOR, PERIOD_BAR, GtkBox)

/* Chooses a period of the log, and emits ::changed. */

/* Adds the choice “Live”, which is no period of the log. */
void monitor_period_bar_offer_live (MonitorPeriodBar *self);

/* A NULL @span chooses “Live”. */
void monitor_period_bar_set_span (MonitorPeriodBar *self, const MonitorSpan *span);

/* NULL for “Live”. */
const MonitorSpan *monitor_period_bar_get_span (MonitorPeriodBar *self);
