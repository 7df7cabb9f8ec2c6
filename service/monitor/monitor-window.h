/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-service.h"

#include <adwaita.h>

#define MONITOR_TYPE_WINDOW (monitor_window_get_type ())
G_DECLARE_FINAL_TYPE (MonitorWindow, monitor_window, MONITOR, WINDOW, AdwApplicationWindow)

GtkWindow *monitor_window_new (GtkApplication *application, MonitorService *service);
