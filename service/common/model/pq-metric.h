/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-row.h"

/* The one place where the programs work out metrics. The library chooses the inputs, and with them
 * applies the rule that a partial one will not do. For the main thread only. */

/* Whether results with this list can have the metric. */
gboolean pq_schema_allows_metric (const PqSchema *self, const char *name);

/* Of the totals. */
PqValue pq_result_get_metric (const PqResult *self, const char *name);

PqValue pq_row_get_metric (const PqRow *self, const char *name);

/* Adds to the sums of each metric that @result has. */
void pq_row_add_metrics (PqRow *self, const PqResult *result);

/* Records perfqd's figure for one of perfq_list_metrics(). */
void pq_row_state_metric (PqRow *self, const char *name, double value);
