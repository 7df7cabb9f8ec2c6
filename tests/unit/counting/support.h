/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "isolate.h"
#include "perfq.h"
#include <linux/perf_event.h>

#define EIGHT_EVENTS                                                                               \
  "task-clock,cpu-clock,page-faults,minor-faults,major-faults,context-switches,cpu-migrations,"    \
  "cgroup-switches"

#ifdef PERFQ_SANITIZED
#define SANITIZED TRUE
#else
#define SANITIZED FALSE
#endif

#define assert_faults(actual, expected)                                                            \
  G_STMT_START                                                                                     \
  {                                                                                                \
    guint64 least = (expected);                                                                    \
    g_assert_cmpuint (actual, >=, least);                                                          \
    g_assert_cmpuint (actual, <=, least + count_sanitizer_faults ());                              \
  }                                                                                                \
  G_STMT_END

/* TSan's trace faults all the time, and ASan's shadow where a test goes over new memory. While
 * this is set, a count may include the faults that getrusage saw outside touch_pages(). */
extern gboolean sanitizer_may_fault;
guint64 count_sanitizer_faults (void);

/* Work of a known cost. */

/* Exactly @n page faults, in user mode. */
void touch_pages (guint n);
/* Fresh pages, for munmap(). */
char *map_pages (guint n, int flags);
/* At least @n voluntary switches. */
void sleep_times (guint n);
/* At least this much of the thread's CPU time. */
void spin (guint64 ns);

/* Take the faults of first use, which would otherwise land in a query. */
void warm_process (void);
void warm_stack (void);

/* A counter of this thread that the library knows nothing of, or -1. */
int open_reference (guint32 type, guint64 config, gboolean kernel_mode);
guint64 read_reference (int fd);

/* Counters that are on. */
PerfEventsCounters *new_counters (const char *list);
void set_list (PerfEventsCounters *counters, const char *list);
/* A complete query that did just this. */
PerfQuery *run_touching (PerfEventsCounters *counters, guint n_pages);
/* Asserts that a query that touches 100 pages now has 100 faults. */
void assert_counts_exactly (PerfEventsCounters *counters);

/* Of a complete query. The first two assert that there is a number. */
guint64 get_total (PerfQuery *query, const char *event);
guint64 get_self (PerfQuery *query, const char *event);
PerfEventStatus get_status (PerfQuery *query, const char *event);
PerfEventFlags get_flags (PerfQuery *query, const char *event);
const char *get_reason (PerfQuery *query, const char *event);

/* Asserts that there is no number, but this status and a reason that contains @words. */
void
assert_missing (PerfQuery *query, const char *event, PerfEventStatus status, const char *words);
