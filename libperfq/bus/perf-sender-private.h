/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-channel-private.h"
#include "bus/perf-queue-private.h"
#include "query/perf-settings-private.h"

/* Makes the Collector's calls, and sees that each result is counted once, as
 * delivered or as dropped. For the bus thread, but where it says otherwise. */
typedef struct _PerfSender PerfSender;

PerfSender *
perf_sender_new (PerfSettings *counters, PerfQueue *queue, PerfChannel *channel, const char *name);
void perf_sender_free (PerfSender *self);

/* Also applies the settings in the reply. */
gboolean perf_sender_register (PerfSender *self, GError **error);
/* The next submission answers them. */
void perf_sender_apply (PerfSender *self, GVariant *settings);

/* Takes a batch from the queue, unless the last is still to be sent. Returns its size. */
gsize perf_sender_load (PerfSender *self, gboolean seal);
gboolean perf_sender_submit (PerfSender *self, gboolean sync, GError **error);
/* Counts an unsent batch as dropped. */
void perf_sender_give_up (PerfSender *self);

/* Any thread. Whether results have left the queue and are not yet acknowledged. */
gboolean perf_sender_has_batch (PerfSender *self);
