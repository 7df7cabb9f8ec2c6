/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-json.h"
#include "pq-result.h"

/* Each adds an object under @key, or on its own if that is NULL. The log's columns are these. */
void pq_json_add_counts (GString *json, const char *key, const PqResult *result, gboolean use_self);
void pq_json_add_units (GString *json, const char *key, const PqResult *result);
void pq_json_add_labels (GString *json, const char *key, const PqResult *result);

/* The log's `status` column. */
void pq_json_add_log_status (GString *json, const PqResult *result);

/* The members from "events" to "metrics". */
void pq_json_add_measurements (GString *json, const PqResult *result);

/* Makes @json a line of "watch --json", "log --json" or "export", with its object left open. */
GString *pq_json_assign_result (GString *json, const PqResult *result);
