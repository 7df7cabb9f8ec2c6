/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-view.h"

#define MONITOR_TYPE_PROFILE (monitor_profile_get_type ())
G_DECLARE_FINAL_TYPE (MonitorProfile, monitor_profile, MONITOR, PROFILE, MonitorView)

/* Runs “perfqctl profile” for one query name, and shows its flame graph. Leaving ends the run. */

void monitor_profile_start (MonitorProfile *self, const PqRow *key);
