/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-private.h"

struct _PerfEventInfo
{
  GObject parent_instance;

  PerfEvent *event; /* (owned) */
};

/* Takes @event. NULL gives NULL. */
PerfEventInfo *perf_event_info_new (PerfEvent *event);
