/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-log-rows.h"

/* The JSON columns of a row. Each replaces what @json held. */

void perfd_log_json_values (GString *json,
                            const PerfdSchema *schema,
                            const guint64 *values,
                            const guint8 *status);
void perfd_log_json_status (GString *json, const PerfdLogRow *row);
void perfd_log_json_units (GString *json, const PerfdSchema *schema);
void perfd_log_json_labels (GString *json, const PerfdLogRow *row);
