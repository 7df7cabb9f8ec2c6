/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-dearest.h"
#include "monitor-reader.h"
#include "monitor-sums.h"

/* The least time between two readings of the query log. */
#define MONITOR_LOG_PAUSE_MS 5000

/* A period as the user chooses it. It counts back from now, or from the end of a finished log. */
typedef struct
{
  gint64 length_ns; /* 0 for the whole log */
  guint n_back;     /* how many such periods come after it */
  gboolean is_finished;
} MonitorSpan;

/* Each of these starts a reading of the log at @path. */

/* Gives MonitorSums: of every name, or with @key of one, and then also its steps. */
void
monitor_log_read_sums (MonitorReader *reader, const char *path, MonitorSpan span, const PqRow *key);

/* Gives a GPtrArray of PqResult: the log's candidates for @dearest. */
void
monitor_log_read_dearest (MonitorReader *reader, const char *path, const MonitorDearest *dearest);
