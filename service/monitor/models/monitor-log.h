/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-dearest.h"
#include "monitor-reader.h"
#include "monitor-sums.h"

/* The least time between two readings of the query log. */
#define MONITOR_LOG_PAUSE_MS 5000

/* As a span's baseline: the period that ends where it starts. */
#define MONITOR_PERIOD_BEFORE (-1)

/* A period as the user chooses it. It counts back from now, or from the end of a finished log. */
typedef struct
{
  gint64 length_ns; /* 0 for the whole log */
  guint n_back;     /* how many such periods come after it */
  gboolean is_finished;
  gint64 baseline_ns; /* how much earlier the period to compare with starts; 0 for none */
} MonitorSpan;

/* Its statements fail once @cancellable is cancelled, which has to outlive it. */
PqLogFile *monitor_log_open (const char *path, GCancellable *cancellable, GError **error);

/* Each of these starts a reading of the log at @path. */

/* Gives MonitorSums: of every name, with any baseline; or with @key of one, with its steps. */
void
monitor_log_read_sums (MonitorReader *reader, const char *path, MonitorSpan span, const PqRow *key);

/* Gives a GPtrArray of PqResult: the log's candidates for @dearest. */
void
monitor_log_read_dearest (MonitorReader *reader, const char *path, const MonitorDearest *dearest);
