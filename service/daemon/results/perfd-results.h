/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-broadcast.h"
#include "perfd-decoder.h"
#include "perfd-log.h"
#include "perfd-statistics.h"
#include "perfd-subscriptions.h"
#include "perfq-dbus.h"

/* Hands each result to the statistics, the subscribers, the log and
 * QueryFinished, and keeps the counts of the Results interface. */
typedef struct
{
  PerfqDBusResults *skeleton;        /* (owned) */
  PerfdStatistics *statistics;       /* (owned) */
  PerfdSubscriptions *subscriptions; /* (owned) */
  PerfdBroadcast *broadcast;         /* (owned) */
  PerfdLog *log;                     /* (owned) (nullable) */

  guint64 n_received;
  guint64 n_dropped;
  guint64 n_signals;
} PerfdResults;

PerfdResults *perfd_results_new (PerfdBus *bus);
void perfd_results_free (PerfdResults *self);

void perfd_results_open_log (PerfdResults *self, const char *path, guint64 max_bytes, guint rate);

/* For a batch that has passed the decoder's check. */
void perfd_results_add_batch (PerfdResults *self,
                              PerfdDecoder *decoder,
                              GBytes *batch,
                              PerfdLogQuota *log_quota);
void perfd_results_add_dropped (PerfdResults *self, guint64 n);
/* Brings the properties up to date, and announces them. */
void perfd_results_publish (PerfdResults *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdResults, perfd_results_free)
