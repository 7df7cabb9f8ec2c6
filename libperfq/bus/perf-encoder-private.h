/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfq-batch.h"
#include "query/perf-result-private.h"

/* What the records written so far have said. Zeroed, it begins a batch. */
typedef struct
{
  guint64 set_serial;
  guint sample_every; /* 0 until there is a MARKS record */
  PerfMarks marks;
} PerfEncoder;

/* Returns the bytes that @result takes, and writes them if @room allows. */
gsize perf_encoder_write (PerfEncoder *self, const PerfResult *result, guint8 *out, gsize room);
