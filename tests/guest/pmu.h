/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "count.h"
#include "counting/perf-meter-private.h"
#include "ctl-work.h"
#include "events/perf-event-info-private.h"

/* What the tests of hardware counting share. They run in the guest, where counts
 * are exact and the sysctls are ours, and on any host that has a PMU. */

extern gboolean in_guest;

typedef enum
{
  BY_SYSCALL,
  IN_USER_SPACE,
} Reads;

/* One kind of core, whose counters are then read in this way; else the test is skipped. */
gboolean need_pmu (Reads reads);

void set_sysctl (const char *name, int value);

/* Counts this thread's user-mode instructions without the library. It holds one counter for good,
 * as the NMI watchdog does. */
int open_pinned_instructions (void);
gint64 read_counter (int fd);

PerfMeter *get_meter (PerfEventsCounters *counters);

/* The result of a query that spins. */
PerfResult *measure (PerfEventsCounters *counters, guint64 n);

/* The most user-mode instructions that the library adds to a query. */
#define MAX_OVERHEAD 2000

/* @count is @expected and the overhead; on a host, also what interrupts add. */
void expect_instructions (guint64 count, guint64 expected);

/* A list of @n events "i0", "i1"…, each of which is user-mode instructions. */
char *list_instructions (guint n);
const char *nth_name (guint index);

/* Adds "@path/syscall" and "@path/user-space", which get their Reads. */
void add_test_for_each_read (const char *path, void (*test) (Reads reads));
/* Adds a test that starts with user-space reads allowed. */
void add_guest_test (const char *path, GTestFunc test);

void add_count_tests (void);
void add_user_read_tests (void);
void add_sharing_tests (void);
void add_permission_tests (void);
void add_self_test_tests (void);
