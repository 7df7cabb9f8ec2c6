/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* The seccomp filters on this thread; 0 also when /proc cannot tell. */
guint perf_seccomp_count_filters (void);

/* Whether a filter would kill the process for calling perf_event_open, as
 * systemd's SystemCallFilter= does by default. */
gboolean perf_seccomp_is_fatal (void);
