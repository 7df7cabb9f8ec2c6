/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-json.h"
#include "ctl-statistics.h"

/* The members "missing", "events" and "metrics". */
void ctl_row_add_events_json (JsonBuilder *json, const CtlRow *row);

/* One line of "stats --json" or "top --json". */
void ctl_row_print_json (const CtlRow *row, const CtlStatistics *statistics);
