/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Work whose hardware counts are known beforehand. */

#if defined(__x86_64__) || defined(__aarch64__)
#define CTL_WORK_HAS_LOOP TRUE
#else
#define CTL_WORK_HAS_LOOP FALSE
#endif

/* Runs 2 * @n instructions, of which @n are branches. @n is not 0. */
void ctl_work_loop (guint64 n);

#define CTL_LINE_BYTES 64

/* Links all the cache lines of @size bytes, a power of two, in one cycle that no prefetcher can
 * follow. NULL if there is not that much memory; else for g_free(). */
void **ctl_work_make_chain (gsize size);

/* Follows @n links, each a load that waits for the one before. Returns where it has come to. */
void **ctl_work_chase (void **chain, guint64 n);
