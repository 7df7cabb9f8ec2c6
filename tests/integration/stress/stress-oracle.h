/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

/* Work whose counts are known beforehand.
 *
 * Each touched page is one fault. But a fork makes every page of the parent copy-on-write, so any
 * write may fault too. The kernel's own count for the thread, read around the work, bounds that:
 * where it shows no other fault, the count must be exact. Stores to a watched variable are exact
 * whatever happens, and the switches that the kernel reports inside the work must all be there. */
typedef struct
{
  guint64 pages;
  guint64 stores;
  guint64 most_faults;
  guint64 least_switches;
} Expected;

typedef struct
{
  int checked; /* (atomic) results that had a number */
  int exact;   /* (atomic) those whose faults could only be one number */
  int watched; /* (atomic) those that had the breakpoint */
} Tally;

extern Tally tally;

/* An event that counts the stores. */
char *oracle_dup_breakpoint (void);

/* The calling thread's faults so far. */
guint64 oracle_count_faults (void);

/* Does a random amount of work inside query, and adds it to expected. */
void oracle_work (PerfQuery *query, GRand *rand, gboolean leave, Expected *expected);

void oracle_add (Expected *expected, const Expected *more);

/* Abort unless the ended query's self values, or its totals, are as expected. */
void oracle_check (PerfQuery *query, const Expected *expected);
void oracle_check_total (PerfQuery *query, const Expected *expected);
