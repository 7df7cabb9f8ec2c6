/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-record.h"

/* Reads a row's JSON columns. Each returns NULL or FALSE if they are not as perfqd writes them. */

/* A new array of CtlRecordEvent. */
GArray *ctl_record_parse_events (const char *status, const char *units);
gboolean
ctl_record_parse_values (GArray *events, const char *json, gboolean is_self, guint64 *values);
GStrv ctl_record_parse_labels (const char *json);
