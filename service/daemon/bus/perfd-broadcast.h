/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-bus.h"
#include "pq-result.h"

/* Sends QueryFinished, within its limit. A signal costs hundreds of times what
 * a result in a batch does, so they wait until perfqd has nothing else to do. */
typedef struct _PerfdBroadcast PerfdBroadcast;

PerfdBroadcast *perfd_broadcast_new (PerfdBus *bus);
void perfd_broadcast_free (PerfdBroadcast *self);

/* Before each batch, since the clock is too dear to read for each result. */
void perfd_broadcast_begin_batch (PerfdBroadcast *self);
/* FALSE if there will be no signal for it. */
gboolean perfd_broadcast_offer (PerfdBroadcast *self, const PqResult *result);
/* Sends those that are waiting. */
void perfd_broadcast_flush (PerfdBroadcast *self);
