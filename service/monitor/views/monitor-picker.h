/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_PICKER (monitor_picker_get_type ())
G_DECLARE_FINAL_TYPE (MonitorPicker, monitor_picker, MONITOR, PICKER, MonitorView)

/* Chooses the events of the target. */
