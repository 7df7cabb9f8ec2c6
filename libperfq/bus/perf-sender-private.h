/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-channel-private.h"
#include "bus/perf-ledger-private.h"
#include "bus/perf-state-private.h"

/* Makes the Collector's calls for the relay, and settles each batch by the answer. */
typedef struct
{
  PerfArea *area;
  PerfChannel *channel;
  PerfState *state;
  const char *name;

  guint format; /* the latest that the service reads */
  PerfBatch batch;
} PerfSender;

/* Also applies the settings in the reply. */
PerfFault perf_sender_register (PerfSender *self);

/* Sends one batch, which may be empty, with what has changed.
 * @unsynced: (inout) (nullable): the shards that a sync is waiting for; it ends with the last */
PerfFault perf_sender_submit (PerfSender *self, guint32 *unsynced);
