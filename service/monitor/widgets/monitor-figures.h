/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-columns.h"

#include <adwaita.h>

#define MONITOR_TYPE_FIGURES (monitor_figures_get_type ())
G_DECLARE_FINAL_TYPE (MonitorFigures, monitor_figures, MONITOR, FIGURES, AdwBin)

/* All that one row has, with a line for each of the shown @columns. */
void monitor_figures_show (MonitorFigures *self, const PqRow *row, const MonitorColumns *columns);
