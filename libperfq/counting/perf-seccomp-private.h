/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* The seccomp filters on this thread; at most 1 when /proc cannot tell. */
guint perf_seccomp_count_filters (void);

/* Whether a filter would kill the process for calling perf_event_open, as
 * systemd's SystemCallFilter= does by default. Also TRUE if there is a filter,
 * and the process is too short of resources to find out. */
gboolean perf_seccomp_is_fatal (void);
/* Whether this thread has no filter, or only those that have been tried. It starts no process. */
gboolean perf_seccomp_is_known_harmless (void);
