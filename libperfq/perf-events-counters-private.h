/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-client-private.h"
#include "perf-events-counters.h"
#include "query/perf-mailbox-private.h"

struct _PerfEventsCounters
{
  GObject parent_instance;

  PerfSettings settings;
  PerfClient *client;   /* the sink's; idle until connect_service */
  PerfMailbox *mailbox; /* the sink's */
};
