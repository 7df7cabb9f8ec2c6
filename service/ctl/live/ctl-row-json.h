/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-statistics.h"

/* One line of "stats --json" or "top --json". */
void ctl_row_print_json (const CtlRow *row, const CtlStatistics *statistics);
