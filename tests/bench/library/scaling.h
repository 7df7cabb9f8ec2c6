/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Nanoseconds per empty query, on each of @n_threads at once. 0 with too few CPUs. */
double time_threads_at_once (guint n_threads);
/* The same in 1 or 2 processes, which share nothing but the hardware. */
double time_processes_at_once (guint n_processes);
/* Nanoseconds of a thread's first query, over @n_threads that all stay. 0 if the
 * limit on descriptors is too low for them. */
double time_first_queries (guint n_threads);
/* Nanoseconds of the first query when no counter is open on the machine. */
double time_cold_start (void);
