/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Looks at the test's own process, and changes it. */

guint count_descriptors (void);
guint count_perf_descriptors (void);
guint count_perf_mappings (void);
gsize get_resident_bytes (void);

/* Whether the kernel lets this process open a software event. */
gboolean may_count (gboolean kernel_mode);

void become_nobody (void);
void set_limit (int resource, guint64 value);
/* Has seccomp answer this thread's and its later threads' @call with @action. */
void filter_call (int call, guint action);
/* Mounts a file system where only this process sees it. */
void mount_privately (const char *type, const char *path);

/* Runs @func in a forked child, which must return from it. */
void run_in_child (void (*func) (gpointer data), gpointer data);
