/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Sets @n descriptors aside, unless they would take the process past 70% of
 * its limit. Every TRUE is followed by one perf_budget_settle(). */
gboolean perf_budget_reserve (guint n);
void perf_budget_settle (guint n_reserved, guint n_opened);
void perf_budget_release (guint n_closed);

/* The descriptors that counting holds open in this process. */
guint perf_budget_get_n_descriptors (void);

/* Maps a perf descriptor, within our share of locked memory. NULL if it cannot. */
void *perf_budget_map (int fd, guint n_pages);
void perf_budget_unmap (void *address, guint n_pages);
