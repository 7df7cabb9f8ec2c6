/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-record.h"
#include "pq-batch.h"

/* Gives the results of one batch as records. */
typedef struct
{
  CtlRecord record;
  CtlRecordEvent events[CTL_RECORD_MAX_EVENTS];
  guint64 values[CTL_RECORD_MAX_EVENTS];
  guint64 self_values[CTL_RECORD_MAX_EVENTS];
  const char *labels[2 * CTL_RECORD_MAX_LABELS + 1];
} CtlBatchReader;

void ctl_batch_reader_init (CtlBatchReader *self, const PqBatch *batch);

/* The record is valid until the next call. */
const CtlRecord *ctl_batch_reader_get (CtlBatchReader *self, const PqResult *result);
