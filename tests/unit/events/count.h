/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfq.h"

/* For tests that run queries. */

/* Enabled, and opened on this thread. */
PerfEventsCounters *start (const char *list);
void stop (PerfEventsCounters *counters);

typedef PerfEventsCounters Counters;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Counters, stop)

/* The event must have a number. */
guint64 get_count (PerfResult *result, const char *event);
PerfEventStatus get_status (PerfResult *result, const char *event);

/* Whether the real kernel lets us count @list; else the test is skipped. */
gboolean need_events (const char *list);

/* Keeps the library's messages out of the test's output. */
void hide_messages (void);
