/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "counting/perf-meter-private.h"
#include "perfq.h"

/* What the tests of hardware counting share. They run in the guest, where counts
 * are exact and the sysctls are ours, and on any host that has a PMU. */

extern gboolean in_guest;

typedef enum
{
  BY_SYSCALL,
  IN_USER_SPACE,
} Reads;

/* Each of these is FALSE after skipping the test. */
gboolean need_guest (void);
/* One kind of core, whose counters are then read in this way. */
gboolean need_pmu (Reads reads);

void set_sysctl (const char *name, int value);

/* Runs 2 * @n instructions. */
void spin (guint64 n);

/* Enabled, and opened on this thread. */
PerfEventsCounters *start (const char *list);
void stop (PerfEventsCounters *counters);
typedef PerfEventsCounters Counters;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Counters, stop)

PerfMeter *get_meter (PerfEventsCounters *counters);

/* The result of a query that spins. */
PerfResult *measure (PerfEventsCounters *counters, guint64 n);
guint64 get_count (PerfResult *result, const char *event);
PerfEventStatus get_status (PerfResult *result, const char *event);

/* The most user-mode instructions that the library adds to a query. */
#define MAX_OVERHEAD 2000

/* @count is @expected and the overhead; on a host, also what interrupts add. */
void expect_instructions (guint64 count, guint64 expected);

/* A list of @n events "i0", "i1"…, each of which is user-mode instructions. */
char *list_instructions (guint n);
const char *nth_name (guint index);

/* Adds "@path/syscall" and "@path/user-space", which get their Reads. */
void add_test_for_each_read (const char *path, void (*test) (Reads reads));

void add_count_tests (void);
void add_user_read_tests (void);
void add_sharing_tests (void);
void add_permission_tests (void);
