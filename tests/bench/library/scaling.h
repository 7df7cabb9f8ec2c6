/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Nanoseconds per empty query, for a thread on each of two CPUs, 1 or 2 at once.
 * Both are always timed, as a virtual machine's CPUs differ. 0 with one CPU. */
double time_two_cpus (guint n_at_once);
/* Nanoseconds of a thread's first query, over @n_threads that all stay. 0 if the
 * limit on descriptors is too low for them. */
double time_first_queries (guint n_threads);
/* Nanoseconds of the first query when no counter is open on the machine. */
double time_cold_start (void);
