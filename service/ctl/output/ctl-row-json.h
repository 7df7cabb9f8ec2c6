/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-statistics.h"
#include "pq-json.h"

/* The members "missing", "events" and "metrics". */
void ctl_row_add_events_json (GString *json, const CtlRow *row);

/* One line of "stats --json" or "top --json". */
void ctl_row_print_json (const CtlRow *row, const CtlStatistics *statistics);
