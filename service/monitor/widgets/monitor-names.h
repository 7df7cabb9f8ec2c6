/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-target.h"

#include <gtk/gtk.h>

#define MONITOR_TYPE_NAMES (monitor_names_get_type ())
G_DECLARE_FINAL_TYPE (MonitorNames, monitor_names, MONITOR, NAMES, GtkBox)

/* Query names ranked, with their events side by side. It emits ::open with a PqRow. */

void monitor_names_set_title (MonitorNames *self, const char *accessible_name);

/* Shows the target's rows of @sums. @when (nullable) follows their number. */
void
monitor_names_show (MonitorNames *self, MonitorTarget *target, MonitorSums *sums, const char *when);

void monitor_names_focus_search (MonitorNames *self);
