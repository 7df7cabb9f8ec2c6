/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-result.h"

/* Turns rows of one log into lines of JSONEachRow. */
typedef struct _CtlClickhouseRows CtlClickhouseRows;

CtlClickhouseRows *ctl_clickhouse_rows_new (const char *log_id);
void ctl_clickhouse_rows_free (CtlClickhouseRows *self);

void ctl_clickhouse_rows_append (CtlClickhouseRows *self, const PqResult *result, GString *body);

/* How often the date has changed from row to row, which bounds the partitions that they touch. */
guint ctl_clickhouse_rows_count_dates (CtlClickhouseRows *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlClickhouseRows, ctl_clickhouse_rows_free)
