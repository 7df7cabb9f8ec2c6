/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-target.h"

#include <gtk/gtk.h>

#define MONITOR_TYPE_BANNER (monitor_banner_get_type ())
G_DECLARE_FINAL_TYPE (MonitorBanner, monitor_banner, MONITOR, BANNER, GtkBox)

/* Says once which events a page has no column for, and why. Closing one closes those like it. */

void
monitor_banner_show (MonitorBanner *self, MonitorTarget *target, const MonitorColumns *columns);
