/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-sums.h"
#include "monitor-text.h"

/* Each of these takes sums that compare two periods, and a row of either period. */

/* The rise in percent, but next to 0 where noise may explain it; or NAN. */
double monitor_change_get_rank (const MonitorSums *sums, const PqRow *row, const PqField *field);

/* “+150%”, “(+3.00%)” where noise may explain it, “+150%?” where that is not known, or “new”. */
MonitorText
monitor_describe_change (const MonitorSums *sums, const PqRow *row, const PqField *field);

/* The two periods, and what makes them unlike. */
char *monitor_describe_comparison (const MonitorSums *sums);
