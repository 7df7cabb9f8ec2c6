/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-meter-private.h"

/* Open counters make each switch of their thread dearer. Where it has many between one sampled
 * query and the next, opening them anew for each is cheaper. This is what a thread knows of that,
 * as of the last time that it asked the kernel. A forked child must zero it. */
typedef struct
{
  guint64 n_switches;
  guint64 meter_id; /* 0 before the first time */
  guint32 lock;     /* that meter's */
  guint n_queries;  /* sampled since */

  gboolean has_rested;   /* after the last sampled query */
  guint64 kept_meter_id; /* one that must stay open */
} PerfRest;

/* Whether to close @meter, which has just counted a sampled query of @set. */
gboolean perf_rest_is_due (PerfRest *self, PerfEventSet *set, const PerfMeter *meter);
