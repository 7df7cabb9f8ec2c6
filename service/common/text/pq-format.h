/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

/* For people: "1.23 ms", "4.00 KiB", "98765", "1.23 M", "12.5%", "0.310 Joules".
 * @unit is an event's or a metric's; @value is already times the event's scale. */
char *pq_format_quantity (double value, const char *unit);

/* The same with its mark: "~1.23 M" when scaled, ">100" when partial, and "-" without a number. */
char *pq_format_value (double value, const char *unit, PerfEventStatus status);

/* Nanoseconds since 1970 as local time, by a format of g_date_time_format(). */
char *pq_format_time (gint64 time_ns, const char *format);

/* The reverse of perf_event_status_to_string(). A word from a newer perfq is NOT_COUNTED. */
PerfEventStatus pq_status_from_string (const char *word);

/* Flags as the bus has them: "user-only", "machine-wide", "stand-in". */
GStrv pq_flags_to_strv (PerfEventFlags flags);
PerfEventFlags pq_flags_from_strv (const char *const *words);

static inline gboolean
pq_status_has_number (PerfEventStatus status)
{
  return status <= PERF_EVENT_STATUS_PARTIAL;
}
