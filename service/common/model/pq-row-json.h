/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-json.h"
#include "pq-statistics.h"

/* The members "app", "uid", "name" and "overflow". */
void pq_json_add_row_key (GString *json, const PqRow *row);

/* The members from "count" to "metrics", of a sum of the log's totals. */
void pq_json_add_totals (GString *json, const PqRow *row);

/* Makes @json a line of "stats --json" or "top --json", with its object left open. */
GString *pq_json_assign_row (GString *json, const PqRow *row, const PqStatistics *statistics);
